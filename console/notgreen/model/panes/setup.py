"""Config files, and what the user added: is what is on disk really in use?"""

from notgreen.model.pane_spec import Column, Milestone, PaneSpec, states

PANE = PaneSpec(
    title="Setup",
    key="E",
    position=100,
    columns=(
        Column("KIND", "text", "kind"),
        Column("OWNER", "owner"),
        Column("VERSION", "text", "release", spare=True),
    ),
    milestones={
        "revision": Milestone("edited", "It was edited."),
        "release": Milestone(
            "upgraded", "The version changed from {old} to {new}.", of_the_system=True
        ),
    },
    states=states(
        fail={
            "invalid": "The config file does not parse, or its program rejects it.",
        },
        warn={
            "exposed": "The program listens beyond this machine, and asks for no login.",
            "not-applied": "The config file is valid, and the running program has an older one.",
            "not-loaded": "It failed, or it lacks a program, a variable or a description.",
        },
        note={
            "unproven": "Nothing that notgreen may read shows whether it is in use.",
        },
        idle={
            "off": "It is switched off, or is meant for another system.",
        },
        ok={
            "applied": "The config file is valid, and no change in it is waiting.",
            "loaded": "Its program has loaded it.",
        },
    ),
)
