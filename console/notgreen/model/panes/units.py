"""Services, containers and the agents' gateways."""

from notgreen.model.pane_spec import Column, Milestone, PaneSpec, states

_RESTARTED = Milestone(
    "restarted", "It was restarted.", only_when=("running", "restarted", "leaking", "doubled")
)

PANE = PaneSpec(
    title="Units",
    key="1",
    position=10,
    name_title="UNIT",
    columns=(
        Column("RESTARTS", "number", "restarts"),
        Column("PER HOUR", "number", "restarts_per_hour", spare=True),
        Column("UP FOR", "age", "started_at"),
        Column("CPU", "percent", "cpu_percent"),
        Column("MEMORY", "bytes", "memory_bytes"),
    ),
    milestones={"pid": _RESTARTED, "restarts": _RESTARTED},
    states=states(
        fail={
            "ghost": "It cannot start, because its program, script or folder is missing.",
            "crash-loop": "It keeps exiting and being started again.",
            "failed": "It failed, and nothing will start it again soon.",
            "down": "It should be running, and it does not answer.",
        },
        warn={
            "doubled": "Two things start the same gateway, and get in each other's way.",
            "leaking": "Its memory or processes keep piling up, or were left behind.",
            "no-linger": "It will stop when its owner logs out.",
        },
        note={
            "starting": "It has just started, and is not expected to answer yet.",
            "restarted": "It had to be restarted in the past, and is steady now.",
            "poller": "It finishes and is started again at intervals, probably by design.",
            "ignored-exit": "It failed, and its unit file tells systemd to ignore that.",
        },
        idle={
            "stopped": "It was stopped or never started, and nothing needs it.",
            "unwatched": "It runs somewhere that notgreen cannot see into.",
        },
        ok={
            "running": "It is running.",
        },
    ),
)
