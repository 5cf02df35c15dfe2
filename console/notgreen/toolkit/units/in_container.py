"""Restarts a gateway that runs in a container: alone where s6 can do that, and else with it."""

import re
import shlex
import time
from collections.abc import Callable
from contextlib import suppress

from notgreen.access import commands
from notgreen.model.errors import Unreadable
from notgreen.model.fixes import FixFailed, Refused, Work
from notgreen.readings.enclosure import Enclosure
from notgreen.readings.scope import Scope
from notgreen.toolkit.owners_program import OwnersProgram
from notgreen.toolkit.systemd.control import Control
from notgreen.toolkit.systemd.manager import find_manager
from notgreen.toolkit.units.after_restart import LOOK_SECONDS

_ANSWER_SECONDS = 45.0
_RESTART_SECONDS = 300.0
_UP = re.compile(r"up \(pid (\d+)")


def client(
    container: Enclosure, *arguments: str, timeout: float = _ANSWER_SECONDS
) -> commands.Finished:
    """Runs its engine's command, as the engine's owner."""
    return commands.run(
        [*container.client, *arguments], timeout=timeout, user=container.client_user
    )


def unit_of(scope: Scope, container: Enclosure) -> Control | None:
    """A unit removes its container when that ends, so only the unit can start it again."""
    user = container.client_user
    manager = find_manager(scope, "user" if user else "system", user)
    return Control(manager, container.unit) if manager and container.unit else None


class WholeContainer:
    def __init__(self, container: Enclosure) -> None:
        self.container = container
        self.name = container.name
        self.lock = f"container {container.client[-1]} {container.name}"

    def shown(self, verb: str) -> str:
        return shlex.join([self.container.client[0], verb, self.name])

    def launch_steps(self, verb: str) -> list[str]:
        try:
            done = client(self.container, "container", "inspect", "--format", "{{.Id}}", self.name)
        except Unreadable as error:
            raise Refused(str(error), self.shown(verb)) from None
        if done.status:
            raise Refused(done.complaint, self.shown(verb))
        return [self.shown(verb)]

    def do(self, work: Work, verb: str) -> None:
        work.step(self.shown(verb))
        done = client(self.container, verb, self.name, timeout=_RESTART_SECONDS)
        if done.status:
            raise FixFailed(f"{self.shown(verb)} failed: {done.complaint}")

    def relaunch(self, work: Work) -> Callable[[], str | None]:
        self.do(work, "restart")
        return _until_it_changes(self._run, "its container")

    def _run(self) -> str:
        shown = "{{.State.Status}} {{.State.StartedAt}}"
        state = client(self.container, "container", "inspect", "--format", shown, self.name).stdout
        return state if state.startswith("running") else ""


class Slot:
    """One gateway's service under s6. The other profiles in the container go on undisturbed."""

    def __init__(self, container: Enclosure, service: str, program: OwnersProgram) -> None:
        self.container, self.service, self.program = container, service, program
        self.name = f"{container.name} {service}"
        self.lock = f"container {container.client[-1]} {self.name}"

    def state(self) -> str:
        """Empty if s6 has no such service."""
        asked = ("exec", self.container.name, "/command/s6-svstat", f"/run/service/{self.service}")
        done = client(self.container, *asked)
        return "" if done.status else done.stdout

    def shown(self, verb: str) -> str:
        inside = [self.container.client[0], "exec", self.container.name, self.program.name]
        profile = self.service.removeprefix("gateway-")
        return shlex.join([*inside, "-p", profile, "gateway", verb])

    def launch_steps(self, verb: str) -> list[str]:
        return [self.shown(self._verb())]

    def relaunch(self, work: Work) -> Callable[[], str | None]:
        verb, before = self._verb(), self._run()
        work.step(self.shown(verb))
        done = self.program.run("gateway", verb)
        if done.status:
            raise FixFailed(f"{self.shown(verb)} failed: {done.complaint}")
        deadline = time.monotonic() + _RESTART_SECONDS
        while time.monotonic() < deadline:
            up = _UP.match(state := self.state())
            if (up[1] != before) if up else ("want up" not in state):
                break
            work.progress("waiting for s6 to start it")
            time.sleep(LOOK_SECONDS)
        return _until_it_changes(self._run, "its gateway")

    def _verb(self) -> str:
        """A restart only signals the process, so it does nothing for a service that is down."""
        return "restart" if self._run() else "start"

    def _run(self) -> str:
        up = _UP.match(self.state())
        return up[1] if up else ""


def _until_it_changes(run: Callable[[], str], what: str) -> Callable[[], str | None]:
    """`run` names the present run, if there is one."""
    first = run()

    def ended() -> str | None:
        with suppress(Unreadable):
            if not (now := run()):
                return f"{what} has ended"
            if now != first:
                return f"{what} ended and was started again"
        return None

    return ended
