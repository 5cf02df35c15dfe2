"""Stops and starts a worker inside the container that runs it."""

import shlex
from contextlib import suppress
from pathlib import Path

from notgreen.access.accounts import owner_of
from notgreen.access.commands import require_rights_of
from notgreen.model.errors import Unreadable
from notgreen.model.fixes import FixFailed, Refused, Work
from notgreen.readings.enclosure import Enclosure
from notgreen.readings.scope import Scope
from notgreen.systems.claude_mem.control import Control, within
from notgreen.systems.claude_mem.in_container import Inside, with_runtime
from notgreen.systems.claude_mem.install import Install
from notgreen.systems.claude_mem.launching import Launch, installed_script
from notgreen.systems.claude_mem.worker import SCRIPT, find_worker
from notgreen.toolkit.owners_program import prefix_for, prefix_user, require_live
from notgreen.toolkit.units.in_container import WholeContainer

_EXIT_SECONDS = 20
_START_SECONDS = 120


def control_for(scope: Scope, install: Install, by_hand: str = "") -> Control:
    if scope.enclosure is None:
        return Control(scope, install, by_hand)
    if by_hand:  # which this box does to the files, between the stop and the start
        require_rights_of(owner_of(install.data_dir))
    return Contained(scope, install, scope.enclosure)


class Contained(Control):
    def __init__(self, scope: Scope, install: Install, container: Enclosure) -> None:
        require_live(scope)
        self.scope, self.install, self.unit, self._container = scope, install, None, container
        self.first = find_worker(scope, install)
        # A worker that is the container's own command takes the container with it.
        is_main = any(Path(word).name == SCRIPT for word in container.command)
        self._whole = WholeContainer(container) if is_main else None
        prefix = scope.command_prefix if is_main else prefix_for(scope, install.data_dir)
        self._inside = Inside(prefix, prefix_user(scope))
        argv = list(container.command) if is_main else self._how_it_starts()
        self.launch = Launch(argv=argv, env={}, user=owner_of(install.data_dir))

    def _how_it_starts(self) -> list[str]:
        words = self.first.command
        for at, word in enumerate(words):
            is_script = Path(word).name == SCRIPT and word.startswith("/")
            if is_script and not self._inside.run("test", "-f", word).status:
                return words[: at + 1]
        with suppress(Refused):
            if script := self._container.inside(installed_script(self.install)):
                return with_runtime(script)
        by_hand = [*self._shown_prefix, "npx", "claude-mem", "restart"]
        raise Refused(
            f"notgreen cannot find {SCRIPT} in {self._container.name}.", shlex.join(by_hand)
        )

    @property
    def _shown_prefix(self) -> list[str]:
        return [self._container.client[0], "exec", self._container.name]

    @property
    def start_command(self) -> str:
        if self._whole:
            return self._whole.shown("start")
        script = self.launch.argv[-1]
        runtime = ["bun"] if self.launch.argv[0] == "sh" else self.launch.argv[:-1]
        return shlex.join([*self._shown_prefix, *runtime, script, "start"])

    def stop(self, work: Work) -> None:
        if self._whole:
            self._whole.do(work, "stop")
            return
        worker = self.find()
        if not (pid := worker.pid) or not worker.proof:
            return
        work.step(f"Stop the worker, and wait until pid {pid} is gone from {self._container.name}")
        for signal in ("", "TERM", "KILL"):
            with suppress(Unreadable):
                if signal:
                    self._inside.run("sh", "-c", f"kill -{signal} {pid}")
                else:
                    self._inside.request(f"{worker.url}/api/admin/shutdown", _EXIT_SECONDS, "POST")
            if within(_EXIT_SECONDS, lambda: not self._inside.command_of(pid), 0.25):
                return
        raise FixFailed(f"The worker (pid {pid}) does not end, even when killed.")

    def _launch(self, work: Work) -> str:
        complaint = "no answer"
        if self._whole:
            self._whole.do(work, "start")
        else:
            work.step(f"Start the worker in {self._container.name}")
            started = self._inside.run(*self.launch.argv, "start", timeout=_START_SECONDS)
            complaint = started.complaint
        within(_START_SECONDS / 2, lambda: self.find().health(), 0.5)
        return complaint
