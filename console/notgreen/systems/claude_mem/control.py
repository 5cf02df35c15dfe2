"""Stops and starts the one worker that serves a data folder."""

import shlex
import time
from collections.abc import Callable
from contextlib import suppress

import psutil

from notgreen.access import http
from notgreen.access.processes import alive
from notgreen.model.fixes import FixFailed, Refused, Work
from notgreen.model.probes import Unreadable
from notgreen.model.scope import Scope
from notgreen.systems.claude_mem.install import Install
from notgreen.systems.claude_mem.launching import launch_for
from notgreen.systems.claude_mem.log import read_sweep
from notgreen.systems.claude_mem.worker import Worker, as_run, find_worker
from notgreen.systems.reach import require_live
from notgreen.wording import count, span

_LOOK_SECONDS = 0.1
_EXIT_SECONDS = 20
_ANSWER_SECONDS = 60
_BUSY_SECONDS = 15
"""A worker that is embedding can be slow to answer, and is not hung for that."""


def within(seconds: float, done: Callable[[], object], pause: float = _LOOK_SECONDS) -> bool:
    deadline = time.monotonic() + seconds
    while not done():
        if time.monotonic() >= deadline:
            return False
        time.sleep(pause)
    return True


class Control:
    """Raises `Refused` unless the worker provably serves this folder, and could be started."""

    def __init__(self, scope: Scope, install: Install, by_hand: str = "") -> None:
        """`by_hand` is what a person would type between stopping and starting it."""
        require_live(scope)
        self.scope = scope
        worker = find_worker(scope, install)
        self.install = as_run(install, worker)
        _require_proof(scope, install, worker, by_hand)
        self.launch = launch_for(scope, self.install, worker.process)
        self.first = worker

    def find(self) -> Worker:
        with suppress(Unreadable):
            return find_worker(self.scope, self.install)
        time.sleep(_LOOK_SECONDS)  # its pid file may have been half written
        return find_worker(self.scope, self.install)

    def wait_until_idle(self, work: Work) -> None:
        """Its queue is only in memory, and stopping in mid-sweep burns what the sweep queued."""
        work.step("Wait until the worker's queue is empty and no catch-up is running")

        def idle() -> bool:
            busy = self._busy_with()
            work.progress(busy)
            return not busy

        limit = self.scope.config.index.wait_for_idle
        if not within(limit, idle, pause=0.5):
            busy = self._busy_with() or "it is busy"
            raise Refused(f"after {span(limit)}, {busy}; stopping it now would lose work")

    def _busy_with(self) -> str:
        worker = self.find()
        if not worker.proof:
            return ""
        try:
            status = worker.ask("/api/processing-status", _BUSY_SECONDS)
        except http.NoAnswer:
            return ""  # hung, so it will finish nothing
        except Unreadable:
            status = {}
        if status.get("queueDepth") or status.get("isProcessing"):
            return f"its queue holds {count(int(status.get('queueDepth') or 1), 'item')}"
        sweep = read_sweep(self.install, worker)
        return "its catch-up is running" if sweep and sweep.running else ""

    def stop(self, work: Work) -> None:
        worker = self.find()
        if not (process := worker.process) or not worker.proof:
            return
        work.step(f"Stop the worker, and wait until pid {process.pid} is gone")

        def ask() -> None:
            http.request(f"{worker.url}/api/admin/shutdown", json={}, timeout=_BUSY_SECONDS)

        # Its port closes seconds before it ends, and until then it can write its watermarks.
        for urge in (ask, process.terminate, process.kill):
            with suppress(Unreadable, psutil.NoSuchProcess):
                urge()
            if within(_EXIT_SECONDS, lambda: not (process.is_running() and alive(process.pid))):
                return
        raise FixFailed(f"pid {process.pid} does not end, even when killed")

    def start(self, work: Work) -> Worker:
        work.step(f"Start the worker as {self.launch.user.name}")
        complaint = ""
        for _ in range(2):
            try:
                complaint = self.launch.start().complaint
            except Unreadable as error:
                complaint = str(error)
            # The launcher exits 0 whatever happened.
            within(_ANSWER_SECONDS, lambda: not (new := self.find()).proof or new.health(), 0.25)
            if (worker := self.find()).proof and worker.health():
                return worker
        raise FixFailed(
            f"the worker did not come up ({complaint}). Claude Code's next hook tries again, "
            f"and so does: {self.launch.shown}"
        )


def _require_proof(scope: Scope, install: Install, worker: Worker, by_hand: str) -> None:
    def typed(*program: str, unit: str = "") -> str:
        stop, start = (
            f"{shlex.join([*program, verb])} {unit}".strip() for verb in ("stop", "start")
        )
        return " && ".join(step for step in (stop, by_hand and "sleep 10", by_hand, start) if step)

    if scope.command_prefix:
        raise Refused(
            "its worker runs behind command_prefix, where its queue and pid cannot be followed",
            typed(*scope.command_prefix, "npx", "claude-mem"),
        )
    beside_marks = install.marks_file.with_name(install.database.name)
    is_copy = not worker.in_sight or (beside_marks != install.database and beside_marks.exists())
    if not worker.proof and (is_copy or worker.process or worker.proof is False):
        raise Refused(
            f"no worker on port {worker.port} provably serves {install.data_dir}; "
            "on a copy, the fix would reach the original"
        )
    if worker.process and (unit := worker.unit):
        own = "MANAGERPID" in worker.process.environ()
        manager = ("systemctl", "--user") if own else ("sudo", "systemctl")
        raise Refused(
            f"{unit} runs the worker, and one that is started beside it would make it loop",
            typed(*manager, unit=shlex.quote(unit)),
        )
