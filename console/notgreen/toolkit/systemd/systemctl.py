"""Asks a manager through `systemctl`, which needs nothing compiled."""

import os
import time
from collections.abc import Collection, Iterator
from contextlib import closing, suppress

from notgreen.access.folder_events import FolderEvents
from notgreen.model.errors import Unreadable
from notgreen.toolkit.systemd.client import FOREVER, SERVICE, TIMER, UNIT, Properties
from notgreen.toolkit.systemd.manager import Manager
from notgreen.toolkit.systemd.show import parse_show

_BATCH = 100
_BLIND_POLL = 0.7
_PROPERTIES = ",".join(UNIT | SERVICE | TIMER)


class Systemctl:
    """Implements `Client`."""

    hears_everything = False

    def __init__(self, manager: Manager, timeout: float = FOREVER) -> None:
        self._manager = manager
        self._timeout = timeout
        self._events: Iterator[set[str]] | None = None
        self._running = self._invocations()

    def unit_path(self) -> list[str]:
        folders = self._ask("show", "--value", "--property=UnitPath").strip()
        return [f"/{folder}" for folder in f" {folders}".split(" /")[1:]]

    def listed(self) -> dict[str, tuple[str, ...]]:
        plain = ("--all", "--plain", "--full", "--no-legend")
        lines = self._ask("list-units", "--type=service,timer", *plain).splitlines()
        return {row[0]: tuple(row[1:4]) for row in map(str.split, lines) if len(row) >= 4}

    def describe(self, names: Collection[str]) -> dict[str, Properties]:
        described: dict[str, Properties] = {}
        asked = list(names)
        for start in range(0, len(asked), _BATCH):
            batch = asked[start : start + _BATCH]
            units = parse_show(self._ask("show", f"--property={_PROPERTIES}", "--", *batch))
            if len(units) != len(batch):
                raise Unreadable("systemctl show: unknown format")
            described |= zip(batch, units, strict=True)
        return described

    def changes(self, seconds: float) -> set[str]:
        self._events = self._events or self._starts_and_stops(seconds)
        return next(self._events)

    def _starts_and_stops(self, seconds: float) -> Iterator[set[str]]:
        """`systemctl` has no signals, but a manager keeps a link for each unit while it runs."""
        # An old user manager keeps no links, or inotify may be spent.
        with suppress(OSError), closing(FolderEvents([self._links])) as events:
            # What changed between the first read and this watch has left another link behind.
            yield {name for name, _ in self._running ^ self._invocations()}
            while not events.lost_track:
                yield {path.rpartition("/invocation:")[2] for path in events.wait(seconds)}
        yield from self._differences()

    def _differences(self) -> Iterator[set[str]]:
        before = self.listed()
        while True:
            time.sleep(_BLIND_POLL)
            now = self.listed()
            waiting = {name for name, state in now.items() if "auto-restart" in state}
            yield waiting | {name for name, _ in before.items() ^ now.items()}
            before = now

    @property
    def _links(self) -> str:
        return f"{self._manager.runtime_dir}/systemd/units"

    def _invocations(self) -> set[tuple[str, int]]:
        try:
            with os.scandir(self._links) as links:
                return {(link.name.removeprefix("invocation:"), link.inode()) for link in links}
        except OSError:
            return set()

    def _ask(self, *arguments: str) -> str:
        finished = self._manager.systemctl(*arguments, timeout=self._timeout)
        if finished.status:
            raise Unreadable(f"systemctl: {finished.complaint}")
        return finished.stdout
