"""What decays when nobody looks."""

from notgreen.model.pane_spec import PaneSpec, states

PANE = PaneSpec(
    title="Upkeep",
    key="9",
    position=90,
    name_title="CHECK",
    states=states(
        fail={
            "undeliverable": "An alert could not be delivered.",
            "watch-stopped": "notgreen watch has stopped, so no alerts are sent.",
            "damaged": "A database is corrupt, so some of what it holds cannot be read.",
        },
        warn={
            "swelling": "A database's write-ahead log is never emptied, and is filling the disk.",
            "narrow-scope": "The plugin works in only some repositories, or in none.",
            "unrouted": "The cheap model is hardly used, although it is set up.",
            "oversized": "The index is far larger than what it indexes.",
        },
        note={
            "behind": "A newer release is installed or available.",
            "cruft": "There are leftover files that nothing will use again.",
            "no-history": "notgreen cannot save its own history.",
        },
        ok={
            "ok": "Nothing needs doing.",
        },
    ),
)
