"""What a wall screen may not show."""

import re

from msgspec.structs import replace

from notgreen.model.evidence import Evidence
from notgreen.model.findings import Finding

MASK = "•••"
_PLAIN_PARTS = frozenset(
    {"main", "global", "cron", "subagent", "run", "hook", "heartbeat", "cli", "acp", "tui"}
    | {"dm", "direct", "group", "channel", "thread", "topic", "room", "slash"}
    | {"telegram", "whatsapp", "discord", "slack", "signal", "matrix", "irc", "imessage", "email"}
    | {"webchat", "msteams", "googlechat", "mattermost", "sms"}
)
_SESSION_KEY = re.compile(r"\bagent:\S+")


def for_the_wall(row: Finding) -> Finding:
    """Without anything that a watched system or its users wrote, but for names."""
    subject = row.subject
    if row.pane == "sessions" and "source_state" not in row.facts:
        subject = masked_key(subject)
    return replace(
        row,
        subject=subject,
        really=_SESSION_KEY.sub(lambda key: masked_key(key[0]), row.really),
        quote="",
        evidence=Evidence(),
    )


def masked_key(key: str) -> str:
    """Only the agent and the words known to name no person are kept."""
    parts = key.split(":")
    kept = 2 if parts[0] == "agent" else 0
    shown = parts[:kept]
    for part in parts[kept:]:
        if part in _PLAIN_PARTS:
            shown.append(part)
        elif shown[-1:] != [MASK]:
            shown.append(MASK)
    return ":".join(shown)
