"""What was wrong when the console last looked, to show while the first reads are under way.

Only alarms are saved, and no agent's state, so nothing old can be green.
"""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from notgreen.model.errors import Unreadable
from notgreen.model.evidence import Evidence
from notgreen.model.findings import Finding, Report, urgency
from notgreen.readings.calls import Call, call_by_name

if TYPE_CHECKING:
    from notgreen.engine.monitor import Monitor

_FILE = "notgreen.engine.last_report_file"
_MOST_ROWS = 100
_SAVE_SECONDS = 600.0
_DEADLINE = 3.0
_PAINTING_SECONDS = 0.25
"""With rows to show, the screen need not share its start with the rules."""
_NOT_YET = "It is still being read."


class LastReport:
    def __init__(self, monitor: "Monitor") -> None:
        self._monitor = monitor
        self._old: Report | None = None
        self._shown: tuple[Report, Report] | None = None
        self._reported = asyncio.Event()

    @property
    def report(self) -> Report:
        """The monitor's, with the old rows whose sources have not yet answered."""
        fresh = self._monitor.report
        if not (self._old and fresh.reading):
            self._old = self._shown = None
            return fresh
        if not self._shown or self._shown[0] is not fresh:
            self._shown = fresh, _filled_in(fresh, self._old)
        return self._shown[1]

    async def run(self, on_report: Callable[[Report], None]) -> None:
        def reported(_: Report) -> None:
            self._reported.set()
            on_report(self.report)

        keeper = asyncio.create_task(self._keep(on_report))
        try:
            await self._monitor.run(reported)
        finally:
            keeper.cancel()

    async def _keep(self, on_report: Callable[[Report], None]) -> None:
        """Loads it, and then saves it whenever the alarms change."""
        self._old = await self._ask(call_by_name(_FILE, "load"))
        if self._old and self._monitor.report.reading:
            on_report(self.report)
            if self._old.findings:
                self._monitor.rests_until = time.monotonic() + _PAINTING_SECONDS
        saved, saved_at = None, 0.0
        while await self._reported.wait():
            self._reported.clear()
            report = self._monitor.report
            alarms = [row for row in report.findings if row.alarming][:_MOST_ROWS]
            gist = [(row.id, row.state) for row in alarms], self._monitor.redactor.secrets
            if not report.reading and (gist != saved or time.time() - saved_at > _SAVE_SECONDS):
                saved, saved_at = gist, time.time()
                await self._ask(call_by_name(_FILE, "save", _as_old(report, alarms)))

    async def _ask(self, action: Call) -> Any:
        """It only saves time, and Upkeep already reports a state folder that cannot be used."""
        with suppress(Unreadable, OSError):
            return await self._monitor.workers.ask(action, self._monitor.plan.scope, _DEADLINE)
        return None


def _as_old(report: Report, alarms: list[Finding]) -> Report:
    rows = [
        Finding(
            **{name: getattr(row, name) for name in ("id", "pane", "system", "owner", "subject")},
            state=row.state,
            verdict=row.verdict,
            says=row.says,
            really=row.really,
            place=row.place,
            source=row.source,
            cause=row.cause,
            since=row.since,
            as_of=row.as_of or report.at,
            evidence=Evidence(remedy="Wait a moment: it is being read again."),
        )
        for row in alarms
    ]
    blank: dict[str, Any] = dict.fromkeys(("cause", "last_reply", "tokens", "cost"))
    blank |= {"state": "unknown", "verdict": "unknown", "channels": [], "pages": []}
    agents = [replace(agent, really=_NOT_YET, **blank) for agent in report.agents]
    return Report(host=report.host, at=report.at, verdict="unknown", agents=agents, findings=rows)


def _filled_in(fresh: Report, old: Report) -> Report:
    answered = {source.name for source in fresh.sources}
    known = {row.id for row in fresh.findings} | {agent.id for agent in fresh.agents}
    rows = [
        row
        for row in old.findings
        if row.pane in fresh.reading and row.source not in answered and row.id not in known
    ]
    return replace(
        fresh,
        findings=sorted([*fresh.findings, *rows], key=urgency),
        agents=[*fresh.agents, *(agent for agent in old.agents if agent.id not in known)],
    )
