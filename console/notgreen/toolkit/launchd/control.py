"""Finds where a job is loaded, and changes it."""

import os
import time
from collections.abc import Callable

from notgreen.access import launchctl
from notgreen.access.launchctl import SYSTEM_DOMAIN, Status
from notgreen.model.errors import Unreadable
from notgreen.model.fixes import FixFailed, Refused, Work
from notgreen.toolkit.launchd.plists import Definition
from notgreen.toolkit.units.after_restart import LOOK_SECONDS

_START_SECONDS = 10.0
NO_LOGIN = "nobody is logged in at this Mac's screen"


class Job:
    """As it was when this was made. `status` is None if it is not loaded."""

    def __init__(self, definition: Definition) -> None:
        self.definition = definition
        self.name = definition.plist.label
        self.domain = definition.domains[0]
        self.status: Status | None = None
        for domain in definition.domains:
            if status := launchctl.status(f"{domain}/{self.name}"):
                self.domain, self.status = domain, status
                break
        self.target = f"{self.domain}/{self.name}"
        self.lock = f"launchd {self.target}"
        self.enabled = bool(self.status) or launchctl.switches(self.domain).get(
            self.name, definition.plist.disabled is not True
        )

    def lacks_login(self) -> bool:
        is_needed = not self.status and self.domain != SYSTEM_DOMAIN
        return is_needed and not launchctl.has_domain(self.domain)

    def steps(self, verb: str) -> list[list[str]]:
        """The arguments of each `launchctl` that "start", "restart" or "disable" takes."""
        target, status, plist = self.target, self.status, self.definition.plist
        unload = [["bootout", target]] if status else []
        if verb == "disable":
            return [["disable", target], *unload]
        # kickstart does not read the plist again, and can hang on a job that failed to spawn.
        edited = status and plist.program_arguments not in ([], status.arguments)
        if status and not status.spawn_failed and not edited:
            return [["kickstart", *["-k"] * (verb == "restart"), target]]
        enable = [] if self.enabled else [["enable", target]]
        load = ["bootstrap", self.domain, str(self.definition.path)]
        if plist.is_scheduled and plist.run_at_load:  # which must not do its work twice
            return [*unload, *enable, load]
        # Loading does not always start it, even with RunAtLoad.
        return [*unload, *enable, load, ["kickstart", target]]

    def shown(self, verb: str) -> str:
        return launchctl.shown(self.domain, *self.steps(verb))

    @property
    def undo_disable(self) -> str:
        load = ["bootstrap", self.domain, str(self.definition.path)]
        return launchctl.shown(self.domain, ["enable", self.target], load)

    def require_rights(self, verb: str) -> None:
        if self.domain == SYSTEM_DOMAIN and os.geteuid() != 0:
            raise Refused(f"{self.name} is a daemon: changing it needs root", self.shown(verb))
        if verb != "disable" and self.lacks_login():
            raise Refused(f"{self.name} cannot be loaded, because {NO_LOGIN}")

    def launch_steps(self, verb: str) -> list[str]:
        """For a preview. Raises `Refused` if we could not take them."""
        self.require_rights(verb)
        return [launchctl.shown(self.domain, step) for step in self.steps(verb)]

    def do(self, work: Work, verb: str) -> None:
        for step in self.steps(verb):
            work.step(launchctl.shown("", step))
            try:
                launchctl.change(*step)
            except Unreadable as error:
                raise FixFailed(str(error)) from None

    def relaunch(self, work: Work, verb: str = "restart") -> Callable[[], str | None]:
        """Returns what tells None while the new run lasts, "" once it has ended well, and else
        how it fell."""
        before = (
            self.status if self.steps(verb)[0][0] == "kickstart" else None
        )  # loading zeroes the count
        self.do(work, verb)
        run = before.runs + 1 if before else 1
        deadline = time.monotonic() + self.definition.plist.throttle_interval + _START_SECONDS
        while (first := launchctl.status(self.target)) and time.monotonic() < deadline:
            has_ended = first.state not in ("spawning", "xpcproxy") and first.exit
            if first.runs >= run and (first.pid or has_ended):
                break
            work.progress(first.state)
            time.sleep(LOOK_SECONDS)

        def ended() -> str | None:
            now = launchctl.status(self.target)
            if not now or not first:
                return "it is no longer loaded"
            if now.runs < run and not now.spawn_failed:
                return "launchd has not started it"
            if now.pid:
                return None if now.pid == first.pid else "launchd has had to restart it"
            must_stay = self.definition.plist.keep_alive is True
            return (now.exit or "it is not running") if now.ended_badly or must_stay else ""

        return ended
