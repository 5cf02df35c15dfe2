"""Conversations: their model and their size."""

from notgreen.model.pane_spec import Column, PaneSpec, states

PANE = PaneSpec(
    title="Sessions",
    key="6",
    position=60,
    name_title="CHAT",
    columns=(
        Column("MODEL", "model", "pinned_model", otherwise="default_model"),
        Column("PINNED BY", "text", "pinned_by", spare=True),
        Column("WINDOW USED", "gauge"),
        Column("LAST USED", "time", "last_used"),
    ),
    names_people=True,
    states=states(
        fail={
            "not-stored": "The runtime says that it cannot open the database of its chats.",
        },
        warn={
            "pinned": "The chat is pinned to a model other than its agent's.",
            "bloated": "The chat fills most of the model's context window.",
        },
        note={
            "heavy": "The chat fills much of the model's context window.",
            "unsaved": "The chat was compacted without saving its memories first.",
            "pinned-default": "The chat is pinned to today's model, and will not follow a change.",
        },
        idle={
            "unmeasured": "The size of the chat is not known.",
        },
        ok={
            "ok": "The chat has room, and follows its agent's model.",
        },
    ),
)
