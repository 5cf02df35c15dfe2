"""File systems."""

from notgreen.model.pane_spec import Column, PaneSpec, states

PANE = PaneSpec(
    title="Mounts",
    key="3",
    position=30,
    name_title="PATH",
    columns=(
        Column("TYPE", "text", "type"),
        Column("READ TIME", "milliseconds", "read_ms"),
        Column("FREE", "bytes", "free_bytes"),
        Column("USED", "gauge"),
    ),
    states=states(
        fail={
            "hung": "It is mounted, but does not answer.",
            "dead": "It is mounted, but reading it fails.",
            "unmounted": "It should be mounted, and is not.",
        },
        warn={
            "slow": "It answers slowly.",
            "read-only": "It should be writable, and is not.",
            "full": "It is nearly out of space, or of room for more files.",
        },
        idle={
            "idle": "It is mounted only when needed, or is private to another user.",
        },
        ok={
            "ok": "It answered.",
        },
    ),
)
