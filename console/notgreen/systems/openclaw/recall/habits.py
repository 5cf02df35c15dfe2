"""Reads an agent's daily notes and its searches, beside the days on which it was in use."""

import re
import shlex
import time
from contextlib import suppress
from datetime import date, datetime, tzinfo
from zoneinfo import ZoneInfo

from notgreen.access import files, tracking
from notgreen.access.globbing import matching
from notgreen.access.shapes import dig
from notgreen.model.errors import Absent, Unreadable
from notgreen.readings.base import Reading
from notgreen.readings.probes import Outcome
from notgreen.readings.recall import Coverage, DailyNotes, SearchHabit
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.agents import Agent
from notgreen.systems.openclaw.index.settings import search_of, why_off
from notgreen.systems.openclaw.index.store import read_store
from notgreen.systems.openclaw.install import SYSTEM, Install
from notgreen.systems.openclaw.recall.activity import Activity, read_activity
from notgreen.systems.openclaw.sessions.store import open_store
from notgreen.toolkit.budgets.prompt_files import MAX_FILE_BYTES
from notgreen.toolkit.recall.journal_coverage import by_name
from notgreen.toolkit.recall.journal_dates import Period, day_in

_RULE_FILES = ("AGENTS.md", "SOUL.md", "USER.md", "MEMORY.md")
_RULE = re.compile(r"(?i)memory[_ ]search|\b(search|check|consult)\b[^.\n]{0,30}\b(memory|notes)\b")
_DREAMS = ("dreaming/", "dreams/")
"""Dated too, but written by a nightly job even if the agent notes nothing."""


def read_habits(scope: Scope, install: Install, agent: Agent) -> Outcome:
    now, zone = scope.now or time.time(), _zone(agent)
    today = datetime.fromtimestamp(now).astimezone(zone).date()
    notes = _notes(agent, today)
    chunks, untried, activity, transcripts = 0, False, Activity(), ""
    with tracking.unwatched():
        with suppress(Unreadable):  # Index reports it
            if not why_off(install, search_of(install, agent)):
                index = read_store(scope, install, agent)
                chunks, untried = sum(file.chunks for file in index.files.values()), index.untried
        if not notes and not chunks:
            raise Absent(f"no daily notes in {agent.workspace / 'memory'}, and no index")
        with suppress(Absent), open_store(scope, install, agent) as store:
            activity = read_activity(store, zone, now)
            transcripts = str(store.path if store.db else store.folder)
    rules_file, readings = str(agent.workspace / _RULE_FILES[0]), list[Reading]()
    if notes:
        readings.append(
            DailyNotes(
                system=SYSTEM,
                owner=agent.id,
                subject=notes.origin,
                key="notes",
                coverage=notes,
                prompts=dict(activity.prompts),
                rules_file=rules_file,
            )
        )
    if (chunks or untried) and transcripts:
        readings.append(
            SearchHabit(
                system=SYSTEM,
                owner=agent.id,
                subject="memory search",
                key="searches",
                chunks=chunks,
                prompts=dict(activity.prompts),
                searches=activity.searches,
                whole=activity.whole,
                told_to=_has_rule(agent),
                unrecorded="its CLI backend" if activity.through_cli else _plugin(install),
                rules_file=rules_file,
                transcripts=transcripts,
                command=_counting_command(transcripts),
            )
        )
    return Outcome(readings=readings, examined=activity.events + (notes.entries if notes else 0))


def _notes(agent: Agent, today: date) -> Coverage | None:
    folder = agent.workspace / "memory"
    if not files.exists(folder):
        return None
    daily = {
        name: status
        for name, status in matching(folder, ("**", "*.md")).items()
        if isinstance(day_in(name), Period) and not name.startswith(_DREAMS)
    }
    return by_name(folder, daily, today, None)


def _zone(agent: Agent) -> tzinfo | None:
    """The one in which the agent names its notes."""
    with suppress(KeyError, ValueError, OSError):
        return ZoneInfo(str(agent.settings["userTimezone"]))
    return None


def _has_rule(agent: Agent) -> bool:
    for name in _RULE_FILES:
        with suppress(Unreadable):  # Budgets reports it
            if _RULE.search(files.read_text(agent.workspace / name, MAX_FILE_BYTES) or ""):
                return True
    return False


def _plugin(install: Install) -> str:
    """One that recalls before each turn, with no tool call in the transcript."""
    active = dig(install.settings, "plugins", "entries", "active-memory")
    return "the active-memory plugin" if active and dig(active, "enabled") is not False else ""


def _counting_command(transcripts: str) -> str:
    if not transcripts.endswith(".sqlite"):
        return f"grep -rc memory_search {shlex.quote(transcripts)}"
    query = "SELECT count(*) FROM transcript_events WHERE event_json LIKE '%memory_search%'"
    return shlex.join(["sqlite3", "-readonly", transcripts, query])
