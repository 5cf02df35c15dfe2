"""One probe, kept fresh."""

import asyncio
import math
import os
import time
from collections.abc import Callable, Iterator, Set
from contextlib import aclosing, contextmanager, suppress

from msgspec.structs import replace

from notgreen.access.tracking import Stamp, changed_at
from notgreen.engine.workers.pool import Overdue, Workers
from notgreen.engine.workers.start_queue import Turn, first_read
from notgreen.engine.workers.wire import Reply, Task
from notgreen.model.errors import Absent, Unreadable
from notgreen.model.findings import SourceState
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope
from notgreen.readings.usage import carry_usage

ABANDON_AFTER = 60.0
"""How long an overdue read may still answer, which is the quickest news of a recovery."""
_RESTATE_SECONDS = 5.0
_MOST_PATIENCE = 30.0
_LONGEST_BACK_OFF = 60.0
_SHORTEST_REST = 0.1
_MOST_POLLS_APART = 5
_REST_PER_CPU_SECOND = 10
"""A file that never stops changing may cost a tenth of a core."""
_POLLS_A_CHANGE_MAY_WAIT = 0.1
_POLLS_A_POLL_MAY_WAIT = 1.0
"""How long the budget for reading again may hold a read back."""


class LiveSource:
    def __init__(
        self,
        name: str,
        probe: Probe,
        scope: Scope,
        workers: Workers,
        on_update: Callable[["LiveSource", Outcome], None],
        watched: Set[str],
    ) -> None:
        self.name = name
        self.probe = probe
        self.scope = scope
        self.state: SourceState | None = None
        """None until the first read has answered or is overdue."""
        self.outcome = Outcome()
        """The last that was read. It is kept, as old data, while the source fails."""
        self.failure = ""
        self.stuck_since: float | None = None
        self.read_at: float | None = None
        self.seconds = 0.0
        self.stamps: dict[str, Stamp] = {}
        self.hidden = False
        """The system does not apply to this home at all."""
        self.deep_wanted = False
        self.gives_way = 0.0
        """For how many seconds its first read lets others go ahead."""
        self._has_news = False
        """Most polls find what the last one did, and need no new report."""
        self._secrets: set[str] = set()
        self._workers = workers
        self._on_update = on_update
        self._watched = watched
        self._due = asyncio.Event()
        self._urgent = False
        self._turn: Turn | None = None
        self._cpu_seconds = 0.0
        self._patience = 0.0
        self._deaths = 0

    @property
    def failing(self) -> bool:
        return self.state in ("unreadable", "timed-out")

    def read_again(self, urgent: bool = False) -> None:
        """What a person asked for is `urgent`, and goes outside the budget."""
        self._urgent |= urgent
        self._due.set()
        if self._turn:
            self._turn.hurry(self._start_by())

    async def keep_fresh(self) -> None:
        while True:
            await self.read()
            ended = time.monotonic()
            await asyncio.sleep(max(_SHORTEST_REST, self._cpu_seconds * _REST_PER_CPU_SECOND - 1))
            with _on_exit(None if self.failing else self.outcome.pid, self._due.set):
                await self._wait_until_due(ended)

    async def _wait_until_due(self, since: float) -> None:
        """The time is worked out again at each poll, since the watcher may come or go."""
        while not self._due.is_set() and (due := self._next_read(since)) > time.monotonic():
            look = self._workers.starts.next_beat(time.monotonic(), self.scope.config.refresh.poll)
            with suppress(TimeoutError):
                async with asyncio.timeout_at(min(due, look)):
                    await self._due.wait()

    def _next_read(self, since: float) -> float:
        poll = self.scope.config.refresh.poll
        if self.probe.depth == "deep":
            return math.inf
        if self._deaths:
            return since + min(0.1 * 2.0 ** min(self._deaths, 10), _LONGEST_BACK_OFF, poll)
        every = poll if self.probe.resident else self.probe.every or poll
        if soon := _RESTATE_SECONDS if self.failing else self.outcome.again_in:
            return since + min(every, soon)
        rest = 0.0 if self.probe.every or not self._is_watched() else self._rest(poll)
        return self._workers.starts.next_beat(since + rest, every)

    def _is_watched(self) -> bool:
        return bool(self.stamps) and self.stamps.keys() <= self._watched

    def _rest(self, poll: float) -> float:
        """Events report its changes, so the longer its files lie still, the rarer the poll."""
        still = (self.read_at or 0.0) - max(map(changed_at, self.stamps.values()))
        return min(max(still - poll, poll / 2), (_MOST_POLLS_APART - 1) * poll)

    async def read(self, once: bool = False) -> None:
        """Run the probe to its end; with `once`, only until it has answered or is overdue."""
        turn = self._turn = Turn(self._workers.starts, self._start_by())
        try:
            await turn.called
            self._due.clear()
            self._has_news |= self._urgent
            self._urgent = False
            await self._read(turn, once)
        finally:
            turn.end()

    async def _read(self, turn: Turn, once: bool) -> None:
        task = self._task()
        started, overdue_at, restated, answered = time.time(), 0.0, 0.0, False
        quiet = (self.probe.every or 0.0) if self.probe.resident else 0.0
        try:
            async with aclosing(self._workers.run(task, quiet, turn)) as events:
                async for event in events:
                    now = time.time()
                    if isinstance(event, Overdue):
                        overdue_at = overdue_at or now
                        if now - restated > _RESTATE_SECONDS:
                            restated = now
                            await self._time_out(event.since)
                        if once or now - overdue_at > ABANDON_AFTER:
                            self._due.set()
                            return
                        continue
                    if not answered:
                        self.seconds, answered = event.seconds, True
                    elif now - started > _LONGEST_BACK_OFF:
                        self._deaths = 0
                    self._take(event, late=bool(overdue_at))
                    overdue_at = restated = 0.0
                    if once or event.error or not self.probe.resident:
                        self._deaths = 0
                        return
            failure = "its worker died"
        except OSError as error:
            failure = f"no worker could be started: {error.strerror}"
        self._deaths += 1
        # A resident that answers each time it is started is no staler than a poll.
        if once or (self._deaths > 1 and not answered):
            self._settle("unreadable", self.outcome, failure)

    def _start_by(self) -> float:
        if self._urgent or not self.state or self.probe.resident or self.probe.depth == "deep":
            return first_read(self.gives_way)
        polls = _POLLS_A_CHANGE_MAY_WAIT if self._due.is_set() else _POLLS_A_POLL_MAY_WAIT
        return time.monotonic() + polls * self.scope.config.refresh.poll

    def _task(self) -> Task:
        deep, self.deep_wanted = self.deep_wanted, False
        deadline = self.probe.deadline or self.scope.config.refresh.deadline
        return Task(
            call=self.probe.read,
            scope=replace(self.scope, deep=deep),
            source=self.name,
            lock="" if self.probe.resident else f"{self.name} {self.scope.home} {self.probe.path}",
            deadline=max(deadline, self._patience),
            shares_worker=not self.probe.resident,
        )

    def _take(self, reply: Reply, late: bool) -> None:
        self._has_news |= (
            reply.stamps.keys() != self.stamps.keys() or reply.secrets != self._secrets
        )
        self.stamps, self._secrets = reply.stamps, reply.secrets
        if not self.probe.resident:
            self._cpu_seconds = reply.cpu_seconds
            if late and self.probe.if_stuck:
                self._due.set()  # how long it hung says nothing of how it is now
                self.stuck_since = None
                return
            if late and not self._patience:
                self._due.set()
            # A store that is always this slow should not flap between read and timed-out.
            self._patience = min(2 * self.seconds, _MOST_PATIENCE) if self.seconds > 1 else 0.0
            if self.probe.if_stuck:
                self._patience = 0.0
        self.stuck_since = None
        if isinstance(reply.error, Absent):
            self._settle("absent", Outcome(detail=str(reply.error)))
        elif reply.error:
            self._settle("unreadable", self.outcome, str(reply.error))
        elif reply.value is None and self.probe.resident:
            if self.state == "timed-out" and self.read_at:
                self._accept(self.outcome)
            elif not self.failing:
                self.read_at = time.time()
        elif not isinstance(reply.value, Outcome | None):
            self._settle("unreadable", self.outcome, "its reader did not return an Outcome")
        else:
            self.hidden = reply.value is None
            self._accept(reply.value or Outcome(state="absent"))

    def _accept(self, outcome: Outcome) -> None:
        if outcome.state == "unreadable":
            names = {probe.name for probe in outcome.probes}
            earlier = [probe for probe in self.outcome.probes if probe.name not in names]
            kept = replace(
                self.outcome, state="unreadable", detail=outcome.detail, needs=outcome.needs
            )
            outcome = replace(kept, probes=[*outcome.probes, *earlier])
        carry_usage(outcome.readings, self.outcome.readings)
        self._settle(outcome.state, outcome, outcome.detail)

    async def _time_out(self, since: float) -> None:
        self.stuck_since = min(since, self.stuck_since or since)
        self.seconds = time.time() - self.stuck_since
        if self.probe.if_stuck:
            with suppress(Unreadable):
                deadline = self.scope.config.refresh.deadline
                outcome: Outcome = await self._workers.ask(
                    self.probe.if_stuck, self.scope, deadline
                )
                for reading in outcome.readings:
                    reading.source, reading.stuck_since = self.name, self.stuck_since
                self._accept(outcome)
                return
        self._settle("timed-out", self.outcome)

    def _settle(self, state: SourceState, outcome: Outcome, failure: str = "") -> None:
        self._has_news |= self.failing or state != self.state or outcome != self.outcome
        previous, self.outcome, self.state = self.outcome, outcome, state
        self.failure = failure if self.failing else ""
        if not self.failing:
            self.read_at = time.time()
        if self._has_news:
            self._has_news = False
            self._on_update(self, previous)


@contextmanager
def _on_exit(pid: int | None, notify: Callable[[], None]) -> Iterator[None]:
    """Where the kernel cannot report a process's exit, the poll finds it."""
    loop, descriptor = asyncio.get_running_loop(), None
    if pid and hasattr(os, "pidfd_open"):
        with suppress(OSError):
            descriptor = os.pidfd_open(pid)
            loop.add_reader(descriptor, notify)
    try:
        yield
    finally:
        if descriptor is not None:
            loop.remove_reader(descriptor)
            os.close(descriptor)
