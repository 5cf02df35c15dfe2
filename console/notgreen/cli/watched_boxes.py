"""What `notgreen watch --host` follows: this box, and those that are named."""

import argparse
import asyncio
from collections.abc import Callable

from notgreen.cli.boxes import hosts_of
from notgreen.config.hosts import THIS_BOX
from notgreen.engine.local_box import LocalBox
from notgreen.fleet.fleet import Fleet
from notgreen.fleet.remote_box import RemoteBox
from notgreen.model.box import Box
from notgreen.model.findings import Report
from notgreen.watch.watcher import TICK_SECONDS


class WatchedBoxes:
    """This box is always one of them, since its rows tell of alerts that did not arrive."""

    def __init__(self, local: LocalBox, arguments: argparse.Namespace) -> None:
        self._local = local
        self._arguments = arguments
        self._gather()

    @property
    def report(self) -> Report:
        return self._fleet.report

    async def run(self, on_report: Callable[[Report], None]) -> None:
        """It connects again when one of their `[[host]]` entries is edited."""
        while True:
            async with asyncio.TaskGroup() as group:
                reading = group.create_task(self._fleet.run(on_report))
                while hosts_of(self._arguments, self._local.monitor.plan) == self._hosts:
                    await asyncio.sleep(TICK_SECONDS)
                reading.cancel()
            self._gather()

    def _gather(self) -> None:
        self._hosts = hosts_of(self._arguments, self._local.monitor.plan)
        others: dict[str, Box] = {
            host.name: RemoteBox(host, read_only=True)
            for host in self._hosts
            if host.name != THIS_BOX
        }
        self._fleet = Fleet({"": self._local} | others)
