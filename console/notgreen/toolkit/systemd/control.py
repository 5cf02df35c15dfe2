"""Changes one unit, through `systemctl` whichever back end reads."""

import os
import re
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
_POLKIT_ANSWERS = (0, 1, 2)
"""Yes, no, and only with a password."""
_DENIED = re.compile("Access denied|Interactive authentication required")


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
        """For a change of several steps, which must not be refused half way."""
        actions = _POLKIT_ACTIONS.get(verb.split()[0], ("manage-units",))
        if not all(map(self._may, actions)):
            raise self._refusal(verb)

    def launch_steps(self, verb: str) -> list[str]:
        """A polkit rule may allow just this unit. Only systemd can ask polkit about that, so the
        one way to find out is to try."""
        allowed = self._may("manage-units")
        if allowed is None:
            raise self._refusal(verb)
        if not allowed:
            command = self.shown(verb).removeprefix("sudo ")
            return [f"{command}, which is refused unless a polkit rule allows it"]
        return [*map(self.shown, ["reset-failed", verb] if self._has_failed() else [verb])]

    def _may(self, action: str) -> bool | None:
        return bool(self.manager.user) or os.geteuid() == 0 or _polkit_allows(action)

    def _refusal(self, verb: str) -> Refused:
        reason = f"{self.name} is a system unit: changing it needs root or a polkit rule"
        return Refused(reason, self.shown(verb))

    def _has_failed(self) -> bool:
        return bool(self.read()["ActiveState"] == "failed")

    def require_loaded(self, unit: Properties) -> None:
        if unit["LoadState"] != "loaded":
            raise Refused(
                f"{self.name} cannot start: its unit file is {unit['LoadState']}",
                self.manager.shown("cat", self.name),
            )

    def do(self, work: Work, verb: str, *options: str) -> None:
        work.step(self.shown(verb).removeprefix("sudo "))
        finished = self.manager.systemctl(verb, *options, "--", self.name, timeout=_LONGEST_JOB)
        if finished.status and not self.manager.user and _DENIED.search(finished.stderr):
            raise self._refusal(verb)
        if finished.status:
            raise FixFailed(f"systemctl {verb}: {finished.complaint}")

    def launch(self, work: Work, verb: str) -> Properties:
        """Start or restart it. Returns it once that is done, or has taken too long."""
        # If the start were then refused, clearing the failure would only have hidden it.
        if self._has_failed() and self._may("manage-units"):
            self.do(work, "reset-failed")  # with no name, that would zero every unit's count
        self.do(work, verb, "--no-block")
        deadline = time.monotonic() + _LONGEST_JOB
        while _is_changing(unit := self.read()) and time.monotonic() < deadline:
            work.progress(f"{unit['ActiveState']} ({unit['SubState']})")
            time.sleep(LOOK_SECONDS)
        return unit


def _is_changing(unit: Properties) -> bool:
    return bool(unit["Job"]) and "auto-restart" not in unit["SubState"]


def _polkit_allows(action: str) -> bool | None:
    """For every unit, and without a password, which a detached fix could not ask for. None where
    there is no polkit to ask."""
    asked = ["--action-id", f"org.freedesktop.systemd1.{action}", "--process", str(os.getpid())]
    with suppress(Unreadable):
        status = commands.run(["pkcheck", *asked], timeout=_ANSWER_SECONDS).status
        return status == 0 if status in _POLKIT_ANSWERS else None
    return None
