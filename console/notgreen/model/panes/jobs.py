"""Scheduled work."""

from notgreen.model.pane_spec import Column, PaneSpec, states

PANE = PaneSpec(
    title="Jobs",
    key="2",
    position=20,
    name_title="JOB",
    columns=(
        Column("SCHEDULE", "text", "schedule", spare=True),
        Column("RECENT", "attempts"),
        Column("LAST RAN", "time", "last_attempt"),
        Column("NEXT", "time", "next_run"),
    ),
    states=states(
        fail={
            "never-ran": "It was skipped every time that it was due.",
            "skipping": "It used to run, and is now skipped every time.",
            "stuck": "It is marked as running, but its process is gone.",
            "failing": "Its last run failed, or the call to its model did.",
            "broken": "It cannot run until something is corrected.",
            "overdue": "It missed a scheduled run, and has not run since.",
        },
        warn={
            "undelivered": "It ran, but its result reached nobody.",
            "hollow": "It is recorded as ok, but it did no work.",
        },
        note={
            "unproven": "Nothing shows yet whether it works.",
        },
        idle={
            "not-due": "Its first run is still to come.",
            "disabled": "It is switched off.",
            "resting": "It was skipped on purpose, for example in quiet hours.",
        },
        ok={
            "ok": "Its last run worked.",
        },
    ),
)
