"""This box, as the console and the commands use it."""

import glob
from collections.abc import AsyncIterator, Callable
from functools import cached_property
from typing import TYPE_CHECKING

from notgreen.config.general import Ignore
from notgreen.engine.last_report import LastReport
from notgreen.engine.monitor import Monitor
from notgreen.engine.plan import OWN_CONFIG, Plan
from notgreen.engine.workers.fork_server import ForkServer
from notgreen.model.answers import WhyReply
from notgreen.model.belonging import RUN_BY
from notgreen.model.errors import Unreadable
from notgreen.model.events import Events
from notgreen.model.findings import Finding, Report
from notgreen.model.fixes import Attempt, Options, Preview, Refused
from notgreen.model.pages import Holder, Page
from notgreen.readings.calls import call

if TYPE_CHECKING:
    from notgreen.engine.fixing.gate import Gate

_DEADLINE = 10.0
_SCREEN_START_SECONDS = 0.25


class LocalBox:
    """Implements `Box`. Close it when done."""

    def __init__(self, plan: Plan, server: ForkServer | None = None) -> None:
        self.monitor = Monitor(plan, server)
        self.screen_is_starting = False
        """If so, the first reads leave it a core."""
        self._plan = plan
        self._last: LastReport | None = None

    def start_from_last_report(self) -> None:
        self._last = LastReport(self.monitor)

    @property
    def report(self) -> Report:
        return (self._last or self.monitor).report

    @property
    def read_only(self) -> bool:
        return self._plan.scope.read_only

    @property
    def alive_at(self) -> float:
        return self.monitor.alive_at

    async def run(self, on_report: Callable[[Report], None]) -> None:
        if self.screen_is_starting:
            self.screen_is_starting = False
            self.monitor.workers.starts.spare_a_core(_SCREEN_START_SECONDS)
        await (self._last or self.monitor).run(on_report)

    def close(self) -> None:
        self.monitor.close()

    def refresh(self, deep: bool = False) -> None:
        if deep and self.read_only:
            raise Refused("notgreen is read-only here, so it runs no deep checks.")
        self.monitor.tree.refresh(deep)

    async def logs(self, finding: Finding) -> list[str]:
        """A gateway's are those of the unit that runs it, which also tell why it cannot start."""
        runner = finding.facts.get(RUN_BY)
        rows = (row for row in self.report.findings if row.id == runner and row.has_logs)
        origin = self.monitor.origin(next(rows, finding))
        if origin is None or origin[0].logs is None:
            raise Unreadable("this row has no log")
        lines: list[str] = await self.monitor.workers.ask(origin[0].logs, origin[1], _DEADLINE)
        return lines

    async def page(self, holder: Holder, kind: str, question: str = "") -> Page:
        from notgreen.engine.pages import open_page

        return await open_page(self.monitor, holder, kind, question)

    @cached_property
    def gate(self) -> "Gate":
        from notgreen.engine.fixing.gate import Gate  # not needed for the first screen

        return Gate(self.monitor)

    async def preview(self, finding: Finding, fix: str, options: Options) -> Preview:
        return await self.gate.preview(finding, fix, options)

    def fix(
        self, finding: Finding, fix: str, options: Options, previewed: Preview
    ) -> AsyncIterator[Attempt]:
        return self.gate.run(finding, fix, options, previewed)

    async def audit(self) -> list[Attempt]:
        from notgreen.engine.fixing.audit import attempts

        return await attempts(self.monitor.history.store)

    async def events(self, since: float) -> Events:
        found = await self.monitor.history.events(since, self.monitor.now(), await self.audit())
        return self.monitor.redactor.clean(found)

    async def acknowledge(self, finding: Finding, reason: str, seconds: float) -> None:
        if self.read_only:
            raise Refused("notgreen is read-only here, so nothing can be silenced.")
        reason = self.monitor.redactor.text(reason)
        await self.monitor.history.acknowledge(finding, reason, seconds, self.monitor.now())
        self.monitor.report_again()

    async def ignore(self, finding: Finding, reason: str) -> None:
        from notgreen.engine.own_config import add_ignore

        if self.read_only or self._plan.config_file is None:
            raise Refused("This box is read-only, so its config is left as it is.")
        exactly = glob.escape(finding.id)
        entry = Ignore(id=exactly, state=finding.state, reason=self.monitor.redactor.text(reason))
        adding = call(add_ignore, self._plan.config_file, entry)
        try:
            await self.monitor.workers.ask(adding, self._plan.scope, _DEADLINE)
        except Unreadable as error:
            raise Refused(f"{self._plan.config_file}: {error}", entry.as_toml()) from None
        self.monitor.tree.sources[OWN_CONFIG].read_again()

    def why(self, text: str) -> AsyncIterator[WhyReply]:
        from notgreen.engine.why import ask_why

        return ask_why(self._plan, self.monitor.workers, text)
