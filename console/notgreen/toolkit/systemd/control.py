"""Changes one unit, through `systemctl` whichever back end reads."""

import os
import time
from contextlib import suppress

from notgreen.access import commands
from notgreen.model.errors import Unreadable
from notgreen.model.fixes import FixFailed, Refused, Work
from notgreen.toolkit.systemd.client import Properties
from notgreen.toolkit.systemd.manager import Manager
from notgreen.toolkit.systemd.systemctl import Systemctl
from notgreen.toolkit.units.after_restart import LOOK_SECONDS

_ANSWER_SECONDS = 8.0
_LONGEST_JOB = 300.0
_POLKIT_ACTIONS = {"disable": ("manage-units", "manage-unit-files")}


class Control:
    def __init__(self, manager: Manager, name: str) -> None:
        self.manager = manager
        self.name = name
        self._client = Systemctl(manager, _ANSWER_SECONDS)

    @property
    def target(self) -> str:
        return f"{self.name} ({self.manager.name} unit)"

    @property
    def lock(self) -> str:
        return f"systemd {self.manager.runtime_dir} {self.name}"

    def read(self) -> Properties:
        return self._client.describe([self.name])[self.name]

    def fingerprint(self, unit: Properties) -> str:
        """What it would run, and not how often it has."""
        return repr((unit["FragmentPath"], [command.argv for command in unit["ExecStart"]]))

    def shown(self, verb: str) -> str:
        return self.manager.shown(verb, self.name)

    def require_rights(self, verb: str) -> None:
        if self.manager.user or os.geteuid() == 0:
            return
        actions = _POLKIT_ACTIONS.get(verb.split()[0], ("manage-units",))
        if not all(map(_polkit_allows, actions)):
            raise Refused(f"{self.name} is a system unit: changing it needs root", self.shown(verb))

    def require_loaded(self, unit: Properties) -> None:
        if unit["LoadState"] != "loaded":
            raise Refused(
                f"{self.name} cannot start: its unit file is {unit['LoadState']}",
                self.manager.shown("cat", self.name),
            )

    def do(self, work: Work, verb: str, *options: str) -> None:
        work.step(self.shown(verb).removeprefix("sudo "))
        finished = self.manager.systemctl(verb, *options, "--", self.name, timeout=_LONGEST_JOB)
        if finished.status:
            raise FixFailed(f"systemctl {verb}: {finished.complaint}")

    def launch(self, work: Work, verb: str) -> Properties:
        """Start or restart it. Returns it once that is done, or has taken too long."""
        if self.read()["ActiveState"] == "failed":
            self.do(work, "reset-failed")  # with no name, that would zero every unit's count
        self.do(work, verb, "--no-block")
        deadline = time.monotonic() + _LONGEST_JOB
        while _is_changing(unit := self.read()) and time.monotonic() < deadline:
            work.progress(f"{unit['ActiveState']} ({unit['SubState']})")
            time.sleep(LOOK_SECONDS)
        return unit


def _is_changing(unit: Properties) -> bool:
    return bool(unit["Job"]) and "auto-restart" not in unit["SubState"]


def _polkit_allows(action: str) -> bool:
    """Without a password, which a detached fix could not ask for."""
    asked = ["--action-id", f"org.freedesktop.systemd1.{action}", "--process", str(os.getpid())]
    with suppress(Unreadable):
        return commands.run(["pkcheck", *asked], timeout=_ANSWER_SECONDS).status == 0
    return False
