"""What is stored, against what a search can find."""

from notgreen.model.pane_spec import Column, PaneSpec, states

PANE = PaneSpec(
    title="Index",
    key="5",
    position=50,
    name_title="PROJECT",
    columns=(
        Column("STORED", "number", "stored"),
        Column("INDEXED", "number", "indexed", otherwise="points"),
        Column("GAP", "number", "gap"),
        Column("TREND", "trend", spare=True),
    ),
    states=states(
        fail={
            "burnt": (
                "Some records are marked as indexed but are not, and no restart will index them."
            ),
            "frozen": "Records have waited hours to be indexed, with no progress.",
            "empty": "There is text to index, and the index holds none of it.",
            "mismatched": (
                "The index was built with another embedding model than the config names."
            ),
            "write-only": "The collection is written to, and never searched.",
            "cannot-embed": "A test call to the embedding model failed.",
        },
        warn={
            "gap": "Some notes or records are missing from the index, or are out of date in it.",
            "backlog": "Some records will not be indexed until the worker next starts.",
            "duplicates": "The same documents are uploaded again, and their old points stay.",
            "keyword-only": "Searches match exact words only, because the text has no embeddings.",
            "drops-chunks": "The embedding model refuses long pieces of text.",
        },
        note={
            "draining": "The index is catching up.",
            "unreachable": "The worker never visits some records, so they are never indexed.",
            "outside": "Some notes are in folders that the index does not cover.",
        },
        idle={
            "off": "Indexing is switched off, or there is nothing to index yet.",
        },
        ok={
            "ok": "Everything is indexed.",
        },
    ),
)
