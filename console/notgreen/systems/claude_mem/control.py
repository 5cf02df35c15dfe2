"""Stops and starts the one worker that serves a data folder."""

import shlex
import time
from collections.abc import Callable
from contextlib import suppress

import psutil

from notgreen.access import http, launchctl
from notgreen.access.processes import alive
from notgreen.model.errors import Unreadable
from notgreen.model.fixes import FixFailed, Refused, Work
from notgreen.model.platform import on_mac
from notgreen.readings.scope import Scope
from notgreen.systems.claude_mem.install import SYSTEM, Install
from notgreen.systems.claude_mem.launching import launch_for
from notgreen.systems.claude_mem.log import read_sweep
from notgreen.systems.claude_mem.worker import SCRIPT, Worker, as_run, find_worker
from notgreen.text.wording import count, duration
from notgreen.toolkit.launchd.runners import job_running
from notgreen.toolkit.owners_program import require_live
from notgreen.toolkit.systemd.control import Control as Unit
from notgreen.toolkit.systemd.runners import unit_running
from notgreen.toolkit.systemd.state import exit_in_words, phase_of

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
        self.unit = _own_unit(scope, worker, by_hand)
        self.launch = launch_for(scope, self.install, worker.process)
        self.first = worker

    @property
    def start_command(self) -> str:
        return self.unit.shown("start") if self.unit else self.launch.shown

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
            raise Refused(f"Stopping the worker would lose work: after {duration(limit)}, {busy}.")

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
        if self.unit:
            self.unit.do(work, "stop")
        # One that a hook has started is outside the unit.
        if not (process := worker.process) or not worker.proof or not process.is_running():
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
        raise FixFailed(f"The worker (pid {process.pid}) does not end, even when killed.")

    def start(self, work: Work) -> Worker:
        complaint = ""
        for _ in range(2):
            try:
                complaint = self._start_unit(self.unit, work) if self.unit else self._launch(work)
            except (FixFailed, Unreadable) as error:
                complaint = str(error)
            if (worker := self.find()).proof and worker.health():
                return worker
        raise FixFailed(
            f"The worker did not start ({complaint}). Claude Code's next hook tries again. "
            f"To try it yourself, run: {self.start_command}"
        )

    def _launch(self, work: Work) -> str:
        work.step(f"Start the worker as {self.launch.user.name}")
        try:
            return self.launch.start().complaint
        finally:  # the launcher exits 0 whatever happened
            within(_ANSWER_SECONDS, lambda: not (new := self.find()).proof or new.health(), 0.25)

    def _start_unit(self, unit: Unit, work: Work) -> str:
        unit.launch(work, "start")
        within(_ANSWER_SECONDS, lambda: self.find().health() or phase_of(unit.read()) != "up", 0.25)
        state = unit.read()
        return "no answer" if phase_of(state) == "up" else exit_in_words(state)


def _typed(by_hand: str, *program: str, unit: str = "") -> str:
    stop, start = (f"{shlex.join([*program, verb])} {unit}".strip() for verb in ("stop", "start"))
    return " && ".join(step for step in (stop, by_hand and "sleep 10", by_hand, start) if step)


def _require_proof(scope: Scope, install: Install, worker: Worker, by_hand: str) -> None:
    if scope.command_prefix:
        raise Refused(
            "The worker runs behind command_prefix, so notgreen cannot tell when it is idle.",
            _typed(by_hand, *scope.command_prefix, "npx", "claude-mem"),
        )
    beside_marks = install.marks_file.with_name(install.database.name)
    is_copy = not worker.in_sight or (beside_marks != install.database and beside_marks.exists())
    if not worker.proof and (is_copy or worker.process or worker.proof is False):
        raise Refused(
            f"No worker on port {worker.port} is known to use {install.data_dir}. "
            "If the fix ran on a copy of a home, it would stop the original's worker."
        )


def _own_unit(scope: Scope, worker: Worker, by_hand: str) -> Unit | None:
    """The unit to go through: a worker that was started beside it would make it loop."""
    if on_mac() and worker.process and (job := job_running(scope, worker.process, SYSTEM)):
        reason = f"launchd runs the worker as {job.name}. Stop that first, or restart it there."
        raise Refused(reason, launchctl.shown(job.domain, ["bootout", job.target]))
    if not worker.process or not (name := worker.unit):
        return None
    is_users = "MANAGERPID" in worker.process.environ()
    manager = ("systemctl", "--user") if is_users else ("sudo", "systemctl")
    typed = _typed(by_hand, *manager, unit=shlex.quote(name))
    if unit := unit_running(scope, worker.process.pid, SYSTEM):
        state = unit.read()
        words = " ".join(word for command in state["ExecStart"] for word in command.argv)
        if state["MainPID"] == worker.process.pid or SCRIPT in words:
            try:
                unit.require_rights("stop")
            except Refused as refused:
                raise Refused(refused.reason, typed) from None
            unit.require_loaded(state)
            return unit
    raise Refused(f"The worker runs inside {name}, which may not start it again.", typed)
