"""What a wall screen may not show."""

import re
from collections.abc import Mapping

from msgspec.structs import replace

from notgreen.model.events import Event, Events
from notgreen.model.evidence import Evidence
from notgreen.model.findings import Finding
from notgreen.model.naming import full_name
from notgreen.model.panes import spec_of

MASK = "•••"
_PLAIN_PARTS = frozenset(
    {"main", "global", "cron", "subagent", "run", "hook", "heartbeat", "cli", "acp", "tui"}
    | {"dm", "direct", "group", "channel", "thread", "topic", "room", "slash"}
    | {"telegram", "whatsapp", "discord", "slack", "signal", "matrix", "irc", "imessage", "email"}
    | {"webchat", "msteams", "googlechat", "mattermost", "sms"}
)
_SESSION_KEY = re.compile(r"\bagent:[^\s\"\']+")
_MOST_EVENTS = 200


def for_the_wall(row: Finding) -> Finding:
    """Without anything that a watched system or its users wrote, but for names."""
    # A row that serves agents is a channel, and one with a source's state stands for a file.
    a_chat = spec_of(row.pane).names_people and not {"agents", "source_state"} & row.facts.keys()
    subject = masked_key(row.subject) if a_chat else row.subject
    return replace(
        row, subject=subject, really=without_chat_ids(row.really), quote="", evidence=Evidence()
    )


def events_for_the_wall(found: Events, rows: Mapping[str, Finding]) -> Events:
    """Nobody visits a wall, so these are not counted from a last visit."""

    def masked(event: Event) -> Event:
        name = event.name
        if spec_of(event.pane).names_people:
            row = rows.get(event.finding)
            name = full_name(replace(for_the_wall(row), host="")) if row else masked_key(name)
        return replace(event, name=name, text=without_chat_ids(event.text))

    return Events(events=list(map(masked, found.events[:_MOST_EVENTS])), missing=found.missing)


def without_chat_ids(text: str) -> str:
    return _SESSION_KEY.sub(lambda key: masked_key(key[0]), text)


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
