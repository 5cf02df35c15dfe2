"""Restarts an agent's gateway: through systemd or launchd where one runs it, and else by hand."""

import os
import re
import subprocess
import time
from abc import abstractmethod
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

from notgreen.access import commands
from notgreen.access.accounts import open_private
from notgreen.access.processes import alive
from notgreen.model.errors import Unreadable
from notgreen.model.fixes import Fix, Options, Preview, Refused, Result, Work, described, made_worse
from notgreen.model.platform import on_mac
from notgreen.readings.enclosure import Enclosure
from notgreen.readings.scope import Scope
from notgreen.readings.units import Daemon
from notgreen.text.wording import duration
from notgreen.toolkit.launchd.control import Job
from notgreen.toolkit.launchd.runners import installed_job, job_running
from notgreen.toolkit.owners_program import OwnersProgram, require_live
from notgreen.toolkit.systemd.control import Control
from notgreen.toolkit.systemd.runners import installed_unit, unit_for, unit_running
from notgreen.toolkit.systemd.state import exit_in_words, phase_of
from notgreen.toolkit.units.after_restart import LOOK_SECONDS, watch
from notgreen.toolkit.units.daemons import supervisor_of
from notgreen.toolkit.units.in_container import Slot, WholeContainer, unit_of

_STOP_SECONDS = 60.0
_Runner = Control | Job | Slot | WholeContainer


class RestartGateway(Fix):
    """A runtime's own `gateway restart` is not used: it finds its target by name or by a scan of
    all processes, so from a copy it would end the original."""

    def __init__(self, scope: Scope, folder: Path) -> None:
        self.scope = scope
        self.folder = folder

    @abstractmethod
    def read(self) -> Daemon: ...

    @abstractmethod
    def process(self) -> psutil.Process | None:
        """The gateway that provably serves the folder. Raises `Refused` where in doubt."""

    @abstractmethod
    def check_config(self) -> str:
        """Raises `Refused` if it would not work on its config. Returns a risk that remains."""

    @abstractmethod
    def program(self) -> OwnersProgram: ...

    @abstractmethod
    def arguments(self) -> list[str]:
        """What makes the program run its gateway in the foreground."""

    def preview(self, options: Options) -> Preview:
        daemon, process, unit = self._target()
        if unit:
            steps = unit.launch_steps("restart")
        else:
            self.program()
            steps = (
                [f"End pid {process.pid}, by force after {duration(_STOP_SECONDS)}"]
                if process
                else []
            )
            steps.append(f"{daemon.start_command}, in the background, logging to {self._log}")
        # In a container its process is out of sight, so one that is silent may still be at work.
        may_be_busy = process or daemon.answer == "answers" or self.scope.enclosure
        risks = [
            "the turns and jobs that it is in the middle of" * bool(may_be_busy),
            self.check_config(),
        ]
        return Preview(
            target=f"{daemon.subject} of {self.folder}",
            steps=[*steps, "Wait until it answers, and watch whether it stays up"],
            lock=unit.lock if unit else f"{self.folder} gateway",
            fingerprint=unit.name if unit else str(process and process.pid),
            could_lose=list(filter(None, risks)),
        )

    def run(self, options: Options, work: Work) -> Result:
        daemon, process, unit = self._target()
        if isinstance(unit, Job | Slot | WholeContainer):
            ended = unit.relaunch(work)
        else:
            ended = _through_unit(unit, work) if unit else self._by_hand(process, work)
        work.step("Wait until it answers")
        began, limits = time.monotonic(), self.scope.config.units
        # One whose port is not published can be judged only by whether it stays up.
        awaited = ("answers", "out-of-sight") if self.scope.enclosure else ("answers",)
        while not (fall := ended()) and self.read().answer not in awaited:
            waited = time.monotonic() - began
            if waited > limits.gateway_start:
                fall = f"it did not answer within {duration(waited)}"
                break
            work.progress(f"starting for {duration(waited)}")
            time.sleep(2 * LOOK_SECONDS)
        if fall:
            before, after = described(work.before), described(work.look())
            summary = f"It did not come up: {fall}."
            result = Result(effect="no effect", summary=summary, before=before, after=after)
        else:
            result = watch(work, limits, ended)
        if daemon.answer == "answers" and (fall or ended()):
            start = unit.shown("restart") if unit else daemon.start_command
            return made_worse(result, f"The gateway was answering before. {result.summary}", start)
        return result

    def _target(self) -> tuple[Daemon, psutil.Process | None, _Runner | None]:
        daemon = self.read()
        if self.scope.enclosure:
            return daemon, None, self._in_container(self.scope.enclosure)
        if self.scope.command_prefix:
            command = daemon.container and f"{self.scope.command_prefix[0]} restart "
            raise Refused("it runs in a container, so restart that", command + daemon.container)
        if process := self.process():
            unit = _runner_of(self.scope, process, daemon.system)
        elif self.scope.foreign or daemon.answer != "silent":
            raise Refused(f"no gateway on this box can be shown to use {self.folder}")
        elif on_mac():
            unit = installed_job(self.scope, daemon.launch)
        elif self.scope.owner:
            unit = unit_for(self.scope, daemon.system, self.folder)
        else:
            unit = installed_unit(self.scope, daemon.unit)
        if not unit and process and _is_supervised(process):
            usual = "launchd" if on_mac() else "systemd"
            raise Refused(f"a supervisor other than {usual} runs it, so restart it there")
        return daemon, process, unit

    def slot(self) -> str:
        """Its service under a container's s6, if the runtime makes one for each gateway."""
        return ""

    def _in_container(self, container: Enclosure) -> _Runner:
        require_live(self.scope)
        if container.supervisor and self.slot():
            with suppress(Refused, Unreadable):  # the container itself is down
                if (slot := Slot(container, self.slot(), self.program())).state():
                    return slot
        return unit_of(self.scope, container) or WholeContainer(container)

    @property
    def _log(self) -> Path:
        name = f"{self.folder.name}.{self.scope.place}" if self.scope.owner else self.folder.name
        return self.scope.state_dir / f"gateway{name.replace('.', '-')}.log"

    def _by_hand(self, process: psutil.Process | None, work: Work) -> Callable[[], str | None]:
        program = self.program()
        argv, env = [*program.argv, *self.arguments()], program.env
        if process:
            # Its keys may come from the shell that started it.
            with suppress(psutil.Error):
                env = process.environ() if "PATH" in process.environ() else env
            work.step(f"End pid {process.pid}")
            _end(process)
        work.step("Start it")
        flags = os.O_WRONLY | os.O_TRUNC
        with open(open_private(self._log, flags, self.scope.user), "wb") as log:
            started = subprocess.Popen(
                argv,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=env,
                cwd=self.scope.home,
                start_new_session=True,
                **commands.as_user(program.user),
            )

        def ended() -> str | None:
            status = started.poll()
            return None if status is None else f"exit status {status}; see {self._log}"

        return ended


def _runner_of(scope: Scope, process: psutil.Process, program: str) -> Control | Job | None:
    if on_mac():
        return job_running(scope, process, program)
    return unit_running(scope, process.pid, program)


def _through_unit(unit: Control, work: Work) -> Callable[[], str | None]:
    first = unit.launch(work, "restart")

    def ended() -> str | None:
        now = unit.read()
        if phase_of(now) != "up":
            return exit_in_words(now)
        same = now["InvocationID"] == first["InvocationID"]
        return None if same else "systemd has had to restart it"

    return ended


def _is_supervised(process: psutil.Process) -> bool:
    with suppress(OSError):
        if os.readlink(f"/proc/{process.pid}/ns/pid") != os.readlink("/proc/self/ns/pid"):
            return True
    return bool(supervisor_of(process))


def _end(process: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        process.terminate()
        process.resume()  # a stopped process takes no signal but SIGKILL
        deadline = time.monotonic() + _STOP_SECONDS
        while alive(process.pid) and time.monotonic() < deadline + _STOP_SECONDS:
            if time.monotonic() > deadline:
                process.kill()
            time.sleep(LOOK_SECONDS)


def container_behind(prefix: tuple[str, ...]) -> str:
    """NAME in `docker exec [OPTIONS] NAME`."""
    runs_inside = "exec" in prefix[:3] and "compose" not in prefix
    return prefix[-1] if runs_inside and re.search("docker|podman", " ".join(prefix[:2])) else ""
