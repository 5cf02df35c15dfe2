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
        },
        warn={
            "never-searched": "The agent has notes, and never searches them.",
            "buried": "A test search found the answer, but too far down the list.",
        },
        idle={
            "not-run": "The check has not been run yet, or its last result is too old.",
            "unused": "There has been too little use to tell.",
        },
        ok={
            "ok": "Memories are written and found.",
        },
    ),
)
