"""Channels and conversations: does a message get an answer?"""

from notgreen.model.pane_spec import Column, PaneSpec, states

PANE = PaneSpec(
    title="Chats",
    key="C",
    position=5,
    name_title="CHANNEL OR CHAT",
    columns=(
        Column("LAST MESSAGE", "time", "last_in"),
        Column("LAST REPLY", "time", "last_out"),
        Column("FAILED TURNS", "number", "failed_turns", spare=True),
    ),
    names_people=True,
    states=states(
        fail={
            "logged-out": "The chat service refused the bot's token or login.",
            "contested": "Another program keeps taking this bot's messages.",
            "disconnected": "The channel is not connected, so no message arrives.",
            "deaf": "The channel says that it is connected, and it no longer fetches messages.",
            "unanswered": "The last message got no answer.",
            "undelivered": "A reply was written, and could not be sent.",
        },
        note={
            "missed": "A message got no answer or a reply was lost, some time ago.",
            "unproven": "Nothing that notgreen may read shows whether it works.",
            "waiting": "An answer is on its way, or a stranger waits to be let in.",
        },
        idle={
            "silent": "The agent chose not to reply, as it may in a group.",
            "off": "The channel is switched off.",
        },
        ok={
            "listening": "The channel is connected, and would receive a message.",
            "answered": "The last message was answered.",
        },
    ),
)
