"""Every source: the systems, and the reads that they discover."""

import asyncio
import time
from collections.abc import Callable

from msgspec.structs import replace

from notgreen.access.tracking import Stamp
from notgreen.engine.plan import Plan, systems_with
from notgreen.engine.source import LiveSource
from notgreen.engine.workers.pool import Workers
from notgreen.model.panes import Pane
from notgreen.readings.base import Reading
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope

DEEP_RESULT_LIFE = 3600.0
_ASKED_FIRST = "containers"
"""An agent in a container would read as broken until it is known to be in one."""
_MAY_WAIT = {"models": 30.0, "setup": 30.0} | dict.fromkeys(
    ("index", "sessions", "recall", "upkeep", "spend"), 60.0
)
"""For how many seconds a pane's first reads let others go ahead. These cost the most. A fault in
the first two also shows as a chat with no answer, and the rest keep no agent from answering."""


class SourceTree:
    def __init__(self, plan: Plan, workers: Workers, on_change: Callable[[], None]) -> None:
        self.sources: dict[str, LiveSource] = {}
        self.changed_kinds: set[type[Reading]] = set()
        """The classes of reading that differ from when the rules last ran."""
        self.watched: set[str] = set()
        """The paths whose changes the watcher is reporting."""
        self._plan = plan
        self._workers = workers
        self._on_change = on_change
        self._children: dict[str, set[str]] = {}
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._once = False
        self._containers_known = asyncio.Event()
        self._runtimes = systems_with("layout").keys()

    def start(self, once: bool = False) -> None:
        self.stop()
        self._once, self._plan.found = once, ()
        self._containers_known = asyncio.Event()
        self.follow_plan()
        self._take_homes()

    def follow_plan(self) -> None:
        """Each source keeps its rows until it has been read under the new plan."""
        self._adopt("", self._plan.roots(self._once), self._plan.scope)

    def stop(self) -> None:
        self._adopt("", [], self._plan.scope)

    async def finished(self) -> None:
        """After `start(once=True)`: every read has answered or is overdue."""
        while running := [task for task in self._tasks.values() if not task.done()]:
            await asyncio.wait(running)
        for task in self._tasks.values():
            task.result()

    def active(self) -> list[LiveSource]:
        """All but the deep checks that nobody has asked for."""
        return [source for name, source in self.sources.items() if name in self._tasks]

    def refresh(self, deep: bool, pane: Pane | None = None) -> None:
        for source in [] if self._once else list(self.sources.values()):
            if pane and pane not in source.probe.panes:
                continue
            source.deep_wanted = deep and source.probe.depth != "routine"
            if source.probe.resident or source.deep_wanted:
                self._launch(source)
            elif source.probe.depth != "deep":
                source.read_again(urgent=True)

    def forget_old_deep_results(self) -> None:
        """They are never read again by themselves, and would outlive what they found."""
        for source in self.active():
            expired = time.time() - (source.read_at or time.time()) > DEEP_RESULT_LIFE
            if source.probe.depth == "deep" and expired:
                self._tasks.pop(source.name).cancel()
                self._note(source.outcome)
                source.outcome, source.state, source.read_at = Outcome(), None, None

    def files_changed(self, stamps: dict[str, Stamp]) -> None:
        self.watched.update(stamps)
        for source in self.sources.values():
            if source.probe.depth != "deep" and any(
                source.stamps[path] != stamps[path] for path in stamps.keys() & source.stamps.keys()
            ):
                source.read_again()

    def _adopt(self, parent: str, probes: list[Probe], scope: Scope) -> None:
        wanted = {
            f"{parent}/{probe.name.lstrip('/') or probe.name}" if parent else probe.name: probe
            for probe in probes
            if self._plan.wants(probe)
        }
        for name in self._children.pop(parent, set()) - wanted.keys():
            self._adopt(name, [], scope)
            if task := self._tasks.pop(name, None):
                task.cancel()
            self._note(self.sources.pop(name).outcome)
        if wanted:
            self._children[parent] = set(wanted)
        for name, probe in wanted.items():
            source = self.sources.get(name)
            if source is None:
                source = LiveSource(
                    name, probe, probe.scope or scope, self._workers, self._updated, self.watched
                )
                self.sources[name] = source
                source.gives_way = self._gives_way(name, probe)
                # From the plan: the scope that a routine read hands down is never deep.
                source.deep_wanted = self._plan.scope.deep and probe.depth != "routine"
                if probe.depth != "deep" or source.deep_wanted:
                    self._launch(source)
            elif (probe, probe.scope or scope) != (source.probe, source.scope):
                is_edited = (probe.scope or scope) != source.scope
                source.probe, source.scope = probe, probe.scope or scope
                if probe.resident or (self._once and probe.depth != "deep"):
                    self._launch(source)
                elif probe.depth != "deep":
                    source.read_again(urgent=is_edited)

    def _gives_way(self, name: str, probe: Probe) -> float:
        """Looking for a system makes no rows, so a few reads that do may go ahead of it."""
        if probe.finds_homes:
            return 0.0
        if "/" in name:
            return min(_MAY_WAIT.get(pane, 0.0) for pane in probe.panes)
        if name.partition("@")[0] not in self._runtimes:
            return 0.4
        return 0.1 if "chats" in probe.panes else 0.25

    def _launch(self, source: LiveSource) -> None:
        if task := self._tasks.get(source.name):
            task.cancel()
        self._tasks[source.name] = asyncio.create_task(self._read(source))

    async def _read(self, source: LiveSource) -> None:
        if source.name.partition("@")[0] in self._runtimes:
            await self._containers_known.wait()
        await (source.read(once=True) if self._once else source.keep_fresh())

    def _take_homes(self) -> None:
        """A home gets its name once every finder has answered, so that its ids do not change."""
        finders = [source for _, source in sorted(self.sources.items()) if source.probe.finds_homes]
        awaited = {source.name.partition("/")[0] for source in finders if not source.state}
        found = tuple(
            home
            for source in finders
            for home in source.outcome.homes
            if not awaited or home.already_read or home in self._plan.found
        )
        if _ASKED_FIRST in awaited:
            return
        if found != self._plan.found:
            self._plan.found = found
            self.follow_plan()
        self._containers_known.set()

    def _updated(self, source: LiveSource, previous: Outcome) -> None:
        if source.outcome.readings != previous.readings:
            self._note(previous)
            self._note(source.outcome)
        self._adopt(source.name, source.outcome.probes, source.scope)
        if source.probe.finds_homes:
            self._take_homes()
        self._on_change()

    def _note(self, outcome: Outcome) -> None:
        self.changed_kinds.update(map(type, outcome.readings))


async def with_found_homes(plan: Plan, workers: Workers) -> Plan:
    """For a question that is asked of every home while no pane is read."""
    own = replace(plan, panes=(), scripted=())
    tree = SourceTree(own, workers, lambda: None)
    tree.start(once=True)
    try:
        await tree.finished()
    finally:
        tree.stop()
    return replace(plan, found=own.found)
