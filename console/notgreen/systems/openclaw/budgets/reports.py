"""OpenClaw's own measurement of the bootstrap files, which it stores after each turn."""

from contextlib import suppress

from msgspec import Struct

from notgreen.access import files, tracking
from notgreen.model.errors import Absent, Unreadable
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.agents import Agent
from notgreen.systems.openclaw.install import Install
from notgreen.systems.openclaw.sessions.entries import Stored, decoded
from notgreen.systems.openclaw.sessions.store import open_store

_RECENT_SESSIONS = 50


class _File(Stored):
    path: str = ""
    raw_chars: int | None = None
    injected_chars: int | None = None
    truncated: bool | None = None


class Report(Stored):
    generated_at: float = 0
    workspace_dir: str = ""
    bootstrap_max_chars: int | None = None
    bootstrap_total_max_chars: int | None = None
    injected_workspace_files: list[_File] = []


class _Entry(Stored):
    system_prompt_report: Report | None = None


class Reports(Struct):
    newest_first: list[Report] = []
    in_database: bool = False

    @property
    def newest(self) -> Report:
        return self.newest_first[0] if self.newest_first else Report()

    def left_after_cut(self, name: str, size: int, limit: int) -> int | None:
        """What was injected, if a file of this name and size was last cut under this limit.

        `limit` is the lesser of the configured cap and what earlier files left of the total.
        """
        for report in self.newest_first:
            left = report.bootstrap_total_max_chars or 0
            for file in report.injected_workspace_files:
                injected = file.injected_chars or 0
                same = file.path == f"{report.workspace_dir}/{name}" and file.raw_chars == size
                if same and min(report.bootstrap_max_chars or 0, left) == limit:
                    return injected if file.truncated and 0 < injected < size else None
                left -= injected
        return None


def reports_of(scope: Scope, install: Install, agent: Agent) -> Reports:
    """None from a damaged store, which the Sessions pane reports."""
    with (
        suppress(Absent, Unreadable),
        tracking.unwatched(),
        open_store(scope, install, agent) as store,
    ):
        if store.db:
            query = "SELECT entry_json FROM session_nodes ORDER BY updated_at DESC LIMIT ?"
            rows = store.db.rows(query, [_RECENT_SESSIONS])
            entries = [decoded(row[0], _Entry, "entry") for row in rows]
        else:
            entries = [*decoded(files.read_bytes(store.path), dict[str, _Entry], "index").values()]
        reports = [entry.system_prompt_report for entry in entries if entry.system_prompt_report]
        reports.sort(key=lambda each: -each.generated_at)
        return Reports(reports[:_RECENT_SESSIONS], bool(store.db))
    return Reports()
