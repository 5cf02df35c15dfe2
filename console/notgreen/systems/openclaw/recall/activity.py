"""On which days people talked to an agent, and how often it searched its memory."""

import json
import re
from contextlib import suppress
from datetime import date, datetime, tzinfo
from typing import Any

from msgspec import Struct, field

from notgreen.access import files, tracking
from notgreen.access.remembered import Cached, digest
from notgreen.access.shapes import dig
from notgreen.systems.openclaw.recall.recent import is_unattended, recent_events
from notgreen.systems.openclaw.sessions.prompts import is_from_a_person
from notgreen.systems.openclaw.sessions.store import Store
from notgreen.systems.openclaw.sessions.transcripts import parsed

_SEARCH = re.compile(r"memory[_ ]search")
_OUTSIDE_TOOLS = re.compile(rb'"api": ?"cli"')
_WRAPPERS = ("tool_call", "tool_search_code", "exec")
"""Tools through which another is called, by a name in their arguments."""


class Activity(Struct):
    prompts: dict[date, int] = field(default_factory=dict)
    searches: int = 0
    events: int = 0
    whole: bool = True
    through_cli: bool = False
    """Some turns ran in another program, whose tool calls OpenClaw does not record."""


def read_activity(store: Store, zone: tzinfo | None, now: float) -> Activity:
    """What a database gave is kept for the day, or until it changes."""
    if not store.db:
        return _count(store, zone, now)
    real = store.path.resolve()
    today = f"{datetime.fromtimestamp(now).astimezone(zone):%F %z}"
    archives = [path.name for path in files.list_dir(store.folder)]
    state = digest(str((today, tracking.stamp(real), tracking.stamp(f"{real}-wal"), archives)))
    kept = Cached(store.scope, "activity", str(store.path), dict[str, Activity])
    activity = (kept.recall() or {}).get(state) or _count(store, zone, now)
    kept.keep({state: activity})
    return activity


def _count(store: Store, zone: tzinfo | None, now: float) -> Activity:
    tails, whole = recent_events(store)
    activity = Activity(whole=whole)
    for transcript, tail in tails:
        activity.events += len(tail)
        activity.through_cli |= any(
            b'"cli"' in each and _OUTSIDE_TOOLS.search(each) for each in tail
        )
        for _, event in parsed(each for each in tail if b"toolCall" in each and b"search" in each):
            activity.searches += _searches_in(event)
        if not is_unattended(transcript):
            for _, event in parsed(each for each in tail if b'"user"' in each):
                if is_from_a_person(event) and (day := _day(event, zone, now)):
                    activity.prompts[day] = activity.prompts.get(day, 0) + 1
    return activity


def _day(event: dict[str, Any], zone: tzinfo | None, now: float) -> date | None:
    with suppress(ValueError, OverflowError):
        written = datetime.fromisoformat(str(event.get("timestamp"))).astimezone(zone)
        return written.date() if written.timestamp() <= now else None
    return None


def _searches_in(event: dict[str, Any]) -> int:
    content = dig(event, "message", "content")
    return sum(map(_is_search, content)) if isinstance(content, list) else 0


def _is_search(part: object) -> bool:
    name = str(dig(part, "name"))
    called = json.dumps(dig(part, "arguments")) if name in _WRAPPERS else name
    return dig(part, "type") == "toolCall" and bool(_SEARCH.search(called))
