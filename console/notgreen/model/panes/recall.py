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
            "wrong-project": "A test search brought back something that it must not.",
            "mismatch": "Two things that should agree do not.",
            "broken-trace": (
                "A recorded search breaks one of the rules that every search must keep."
            ),
        },
        warn={
            "never-searched": "The agent has notes, and never searches them.",
            "buried": "A test search found the answer, but too far down the list.",
        },
        idle={
            "not-run": "The test search has not been run yet.",
            "unused": "There has been too little use to tell.",
        },
        ok={
            "ok": "Memories are written and found.",
        },
    ),
)
