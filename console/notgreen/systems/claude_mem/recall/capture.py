"""Sets the prompts that arrive against the observations that are written."""

import re
import time

from msgspec import Struct

from notgreen.access import files, tracking
from notgreen.access.shapes import shaped
from notgreen.access.sqlite import database
from notgreen.model.errors import Absent
from notgreen.model.pages import SEARCH, WRITE
from notgreen.readings.calls import call_by_name
from notgreen.readings.probes import Outcome
from notgreen.readings.recall import ObservationFlow
from notgreen.readings.scope import Scope
from notgreen.systems.claude_mem.install import SYSTEM, Install
from notgreen.text.wording import one_line
from notgreen.toolkit.jobs.schedules import parse_time

_WRITE_VIEW = "notgreen.systems.claude_mem.writes.page"
_SEARCH = "notgreen.systems.claude_mem.recall.search"
_CLOCK_SLACK = 300
# A memory saved by hand needs no observer, so it does not show that one works.
_LAST_OBSERVATION = """
    SELECT created_at_epoch FROM observations
    WHERE created_at_epoch <= ? AND memory_session_id NOT LIKE 'manual-%'
    ORDER BY created_at_epoch DESC LIMIT 1"""
_PROMPTS = """
    SELECT coalesce(s.project, '(no session)'), count(*),
           min(p.created_at_epoch), max(p.created_at_epoch)
    FROM user_prompts p LEFT JOIN sdk_sessions s ON {join}
    WHERE p.created_at_epoch > ? AND p.created_at_epoch <= ? GROUP BY 1 ORDER BY 2 DESC"""
_SUMMARIES = """
    SELECT count(*) FROM session_summaries WHERE created_at_epoch > ? AND created_at_epoch <= ?"""


class _Observer(Struct, rename="camel"):
    consecutive_failures: int = 0
    last_error_at: float | None = None
    last_error_message: str | None = None
    last_success_at: float | None = None


def read_capture(scope: Scope, install: Install) -> Outcome:
    if not files.exists(install.database):
        raise Absent(f"no {install.database}")
    until = ((scope.now or time.time()) + _CLOCK_SLACK) * 1000
    # A busy worker writes every few seconds, and this verdict takes an hour to change.
    with tracking.unwatched(), database(install.database) as store:
        last = store.value(_LAST_OBSERVATION, [until]) or 0
        by_id = "session_db_id" in store.columns("user_prompts")
        join = "s.id = p.session_db_id" if by_id else "s.content_session_id = p.content_session_id"
        projects = store.rows(_PROMPTS.format(join=join), [last, until])
        first = min((row[2] for row in projects), default=until)
        latest = max((row[3] for row in projects), default=until)
        # The summary that closes the last working turn comes before any of these prompts.
        summaries = store.value(_SUMMARIES, [first, until])
        observer, hook_failed_at = _observer(install), _hook_failure(install)
    newest = latest if projects else last
    failing = max(observer.last_success_at or 0, last) < (observer.last_error_at or 0) <= until
    flow = ObservationFlow(
        system=SYSTEM,
        owner="",
        subject="capture",
        memory_of="claude-code",
        last_observation=last / 1000 or None,
        prompts_since={str(row[0]): row[1] for row in projects},
        prompts_lasted=(latest - first) / 1000,
        summaries_since=summaries,
        failures=observer.consecutive_failures if failing else 0,
        error=one_line(observer.last_error_message or "") if failing else "",
        hook_failed_at=hook_failed_at if newest < 1000 * hook_failed_at <= until else None,
        database=str(install.database),
        logs_folder=str(install.data_dir / "logs"),
        worker_id=install.worker_id,
        pages={
            WRITE: call_by_name(_WRITE_VIEW, "read_writes", install),
            SEARCH: call_by_name(_SEARCH, "search_page"),
        },
    )
    return Outcome(readings=[flow], examined=sum(flow.prompts_since.values()) + bool(last))


def _observer(install: Install) -> _Observer:
    path = install.data_dir / "observer-health.json"
    return shaped(files.read_json(path) or {}, _Observer, str(path))


def _hook_failure(install: Install) -> float:
    """When the marker was written, or 0. Nothing removes it, and a copy refreshes its mtime."""
    marker = install.data_dir / "CAPTURE_BROKEN"
    if not (status := files.status(marker)):
        return 0
    stamp = re.search(r"timestamp: (\S+)", files.read_text(marker) or "")
    return (parse_time(stamp[1]) if stamp else None) or status.st_mtime
