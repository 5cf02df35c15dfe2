"""Memory and instruction files, against the room that they get in a prompt."""

from notgreen.model.pane_spec import Column, PaneSpec, states

PANE = PaneSpec(
    title="Budgets",
    key="4",
    position=40,
    name_title="FILE",
    columns=(
        Column("OWNER", "owner"),
        Column("USED", "gauge"),
        Column("LINES LOST", "number", "unseen_lines"),
        Column("TREND", "trend", spare=True),
    ),
    quotes_memory=True,
    states=states(
        fail={
            "truncated": "The file is too long, so the model sees only part of it.",
            "dropped": "The model sees none of this file.",
            "blocked": "The agent's safety check withholds all or part of this file.",
            "unreadable": "The agent cannot open this file, or reads it wrongly.",
        },
        warn={
            "over": "The file loads whole, but is over its limit: it crowds the prompt, or "
            "refuses new entries.",
            "full": "The file is full, so the next thing that the agent learns will be refused.",
            "drifted": "The file has lost the shape that the agent expects, so the agent refuses "
            "to change its entries.",
            "unused": "The file looks as if it should be loaded, but the agent never loads it.",
        },
        note={
            "near": "The file is close to its limit.",
        },
        idle={
            "off": "The file is left out on purpose, by the agent or by one of its settings.",
        },
        ok={
            "ok": "The model sees the whole file.",
        },
    ),
)
