"""Reads a box, once or for as long as it is left running."""

import asyncio
import os
import time
from collections.abc import Callable
from contextlib import suppress

import msgspec

from notgreen.engine.file_events import FileEvents
from notgreen.engine.history import History
from notgreen.engine.judging import Judge
from notgreen.engine.plan import OWN_CONFIG, Plan
from notgreen.engine.reporting import make_report, with_causes, with_failed_sources, with_ignores
from notgreen.engine.source_tree import SourceTree
from notgreen.engine.workers.fork_server import ForkServer
from notgreen.engine.workers.pool import Workers
from notgreen.model.agents import Agent
from notgreen.model.findings import Finding, Report
from notgreen.model.past import Past
from notgreen.readings.agents import DeclaredAgent
from notgreen.readings.base import Reading
from notgreen.readings.scope import Scope
from notgreen.readings.setup import OwnConfig
from notgreen.rules.base import Moment
from notgreen.rules.upkeep.own import history_trouble, watch_findings
from notgreen.text.redaction import Redactor, keys_among, secrets_in

CLOCK_SECONDS = 60.0
"""How often every rule runs although nothing was read, so that what is due becomes overdue."""
_GATHER_SECONDS = 0.02
_POLLS_SECONDS = 0.4
"""How long a report waits for the reads that are under way, to save making several."""
_FILLING_SECONDS = 0.15
"""Once there is an alarm to look at, redrawing for each of the first reads would only slow down
the others."""
_REST_PER_REPORT_SECOND = 10
"""A large box's report takes long to make, and nothing else in this process runs meanwhile."""


class Monitor:
    def __init__(self, plan: Plan, server: ForkServer | None = None) -> None:
        self.plan = plan
        self.redactor = Redactor(secrets_in(os.environ))
        self._learn_own_secrets()
        self.redactor.shown_as = plan.scope.disguise.paths if plan.scope.disguise else {}
        self.workers = Workers(server or ForkServer(), self.redactor)
        self.history = History(plan.history, plan.scope.user)
        self.history.timeline.watched_since = plan.watched_since
        self.own_notes: dict[str, object] = {}
        """What this process knows better than the store, which it may be unable to write."""
        self.rests_until = 0.0
        """No report is made before then, by the monotonic clock."""
        self._changed = asyncio.Event()
        self._rules_due = 0.0
        self.tree = SourceTree(plan, self.workers, self._changed.set)
        self._judge = Judge(plan.panes, self.redactor)
        self.report = make_report([], [], plan, self.redactor, self.now())
        self.report.reading = list(plan.panes)

    def now(self) -> float:
        return time.time() if self.plan.scope.now is None else self.plan.scope.now

    @property
    def alive_at(self) -> float:
        return max((source.read_at or 0.0 for source in self.tree.sources.values()), default=0.0)

    async def read_once(self) -> Report:
        self.tree.start(once=True)
        try:
            await self.history.sync(self.now())
            await self.tree.finished()
            self._update(everything=True)
            if not self.history.problem and await self.history.sync(self.now()):
                self._update(everything=False)
        finally:
            await self.history.close(self.now())
        return self.report

    async def run(self, on_report: Callable[[Report], None]) -> None:
        events = FileEvents(self.tree, self.workers, self.plan.scope)
        starts = self.workers.starts
        self.tree.start()
        self._changed.set()
        keeper = asyncio.create_task(self._keep_history())
        try:
            while True:
                with suppress(TimeoutError):
                    # Not wait_for, which on Python 3.11 can swallow a cancellation.
                    async with asyncio.timeout(self._rules_due - time.monotonic()):
                        await self._changed.wait()
                filling = self.report.reading and self.report.verdict in ("fail", "warn")
                pause = _FILLING_SECONDS if filling else _GATHER_SECONDS
                await asyncio.sleep(max(pause, self.rests_until - time.monotonic()))
                if not self.report.reading:
                    await starts.quiet(_POLLS_SECONDS)
                began = time.thread_time()
                self._changed.clear()
                self._take_edited_config()
                if tick := time.monotonic() >= self._rules_due:
                    self._rules_due = starts.next_beat(time.monotonic(), self._clock_seconds)
                    self.tree.forget_old_deep_results()
                if self._update(everything=tick):
                    on_report(self.report)
                if not self.report.reading:
                    events.follow_sources()
                rest = (time.thread_time() - began) * _REST_PER_REPORT_SECOND
                self.rests_until = time.monotonic() + min(rest, self._clock_seconds / 8)
        finally:
            keeper.cancel()
            events.stop()
            self.tree.stop()
            await asyncio.gather(keeper, return_exceptions=True)

    def report_again(self) -> None:
        self._changed.set()

    def close(self) -> None:
        self.workers.close()

    def judged(self, readings: list[Reading]) -> list[Finding]:
        """The rows of readings that a command took itself. They leave no history."""
        scope = self.plan.scope
        moment = Moment(now=self.now(), config=scope.config, past=Past(), live=scope.live)
        return Judge(self.plan.panes, self.redactor).findings(readings, None, moment)

    def origin(self, row: Finding | Agent) -> tuple[Reading, Scope] | None:
        """The reading behind a finding or an agent, and the scope that it was read in."""
        for source in self.tree.active():
            if isinstance(row, Agent) or self.redactor.text(source.name) == row.source:
                for reading in source.outcome.readings:
                    name = reading.agent_id if isinstance(reading, DeclaredAgent) else reading.id
                    if self.redactor.text(name) == row.id:
                        return reading, source.scope
        return None

    @property
    def _clock_seconds(self) -> float:
        return min(CLOCK_SECONDS, self.plan.scope.config.refresh.poll)

    def _learn_own_secrets(self) -> None:
        config = self.plan.scope.config
        plain = msgspec.to_builtins(config, enc_hook=float, builtin_types=None)
        self.redactor.learn(secrets_in(plain))
        for channel in config.alert:
            self.redactor.learn(keys_among(channel.command[1:]))

    def _take_edited_config(self) -> None:
        source = self.tree.sources.get(OWN_CONFIG)
        for reading in source.outcome.readings if source else ():
            if isinstance(reading, OwnConfig) and reading.config != self.plan.scope.config:
                self.plan.take(reading.config)
                self._learn_own_secrets()
                self.tree.follow_plan()
                self._rules_due = 0.0

    async def _keep_history(self) -> None:
        """Apart from the reports, so that a locked or slow store holds none of them up."""
        try:
            while True:
                if await self.history.sync(self.now()):
                    self._rules_due = 0.0
                    self._changed.set()
                await asyncio.sleep(self._clock_seconds / 8)
        finally:
            await self.history.close(self.now())

    def _update(self, everything: bool) -> bool:
        """Make the report. Returns whether it says anything that the last did not."""
        scope, now, sources = self.plan.scope, self.now(), self.tree.active()
        timeline = self.history.timeline
        moment = Moment(now=now, config=scope.config, past=timeline.past, live=scope.live)
        readings = [reading for source in sources for reading in source.outcome.readings]
        changed, self.tree.changed_kinds = self.tree.changed_kinds, set()
        findings = self._judge.findings(readings, None if everything else changed, moment)
        if scope.now is None:
            self._rules_due = min(self._rules_due, time.monotonic() + moment.next_change - now)
        findings = with_failed_sources(findings, sources, self.plan, self.redactor)
        if findings and self.history.problem and "upkeep" in self.plan.panes:
            findings.append(self.redactor.clean(history_trouble(self.history.problem)))
        if scope.live and "upkeep" in self.plan.panes:
            notes = self.history.notes | self.own_notes
            findings += self.redactor.clean(list(watch_findings(notes, now)))
        if scope.config.ignore:
            findings = with_ignores(findings, scope.config.ignore)
        if all(source.state for source in sources):
            self.history.mask(self.redactor)
        findings = timeline.observe(with_causes(findings), now)
        if everything and all(source.state for source in sources):
            timeline.note_departures(findings, self.plan.panes, now)
        earlier = self.report
        self.report = make_report(findings, sources, self.plan, self.redactor, now)
        return _gist(earlier) != _gist(self.report)


def _gist(report: Report) -> object:
    sources = [(source.name, source.state, source.detail) for source in report.sources]
    return report.reading, report.not_watched, sources, report.agents, report.findings
