"""Whether memories are written, and come back."""

from notgreen.model.pane_spec import PaneSpec, states

PANE = PaneSpec(
    title="Recall",
    key="8",
    position=80,
    name_title="CHECK",
    quotes_memory=True,
    states=states(
        fail={
            "stale": "The journal has no recent entry.",
            "not-capturing": "Work is going on, and no memories are being written.",
            "unanswered": "A test search did not bring back the expected answer.",
            "wrong-project": "A test search found forbidden text, such as another project's.",
            "mismatch": "Two things that should agree do not.",
            "broken-trace": (
                "In a recorded search, entries appear from nowhere or never reach the prompt."
            ),
            "below-baseline": "The search answers the test questions worse than it used to.",
        },
        warn={
            "never-searched": "The agent has notes, and never searches them.",
            "buried": "A test search found the answer, but too far down the list.",
            "emptied": "One stage of the search keeps removing every entry.",
            "keeps-everything": "The extractor stores whatever it is given.",
            "keeps-nothing": "The extractor rejects whatever it is given.",
        },
        note={
            "always-labels": "The extractor stores whatever gets past its gates.",
        },
        idle={
            "no-baseline": "The search was measured, and there is no baseline to compare with.",
            "not-run": "The check has not been run yet, or its last result is too old.",
            "unused": "There has been too little use to tell.",
        },
        ok={
            "ok": "Memories are written and found.",
        },
    ),
)
