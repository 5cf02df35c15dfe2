"""What an OpenClaw gateway wrote of its last start."""

from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any

import psutil
from msgspec import Struct

from notgreen.access import tracking
from notgreen.access.processes import alive
from notgreen.access.shapes import dig
from notgreen.access.sqlite import database
from notgreen.model.errors import Unreadable
from notgreen.systems.openclaw.install import Install, gateway_lock
from notgreen.systems.openclaw.program import serves

STOPPED = ("clean_stop", "forced_stop", "stopped")
_GOOD_ENDS = (*STOPPED, "planned_restart", "safe_mode_stable", "startup_failure_repaired")


class LastStart(Struct):
    origin: str = ""
    pid: object = None
    outcome: str = ""
    """Such as "clean_stop"; "running" until the gateway records its end."""
    stated_dir: Path | None = None
    """The state folder as that gateway knows it."""
    ended_at: float | None = None
    reason: str = ""

    def process(self, install: Install) -> psutil.Process | None:
        """A pid may have been reused, or be a container's, or a copy's original's."""
        process = alive(self.pid) if self.outcome == "running" else None
        return process if process and serves(process, install.state_dir) else None


def last_start(install: Install) -> LastStart:
    """Only hints, so one that cannot be read is left out: the health request decides."""
    path, lock = gateway_lock(install.state_dir)
    if path:
        stated = dig(lock, "stateDir")
        return LastStart(str(path), dig(lock, "pid"), "running", stated and Path(stated))
    for boot in _boots(install, 1):
        start = LastStart(f"{install.database}: gateway_boot_lifecycle", boot.get("pid"), "running")
        if isinstance(ended := boot.get("completed_at_ms"), int | float):
            start.outcome, start.ended_at = str(boot.get("outcome") or "stopped"), ended / 1000
            start.reason = str(boot.get("reason") or "")
        return start
    return LastStart()


def bad_starts(install: Install) -> list[float]:
    """Those since it last stopped in good order."""
    bad = takewhile(lambda boot: boot.get("outcome") not in _GOOD_ENDS, _boots(install, 20))
    times = (boot["started_at_ms"] for boot in bad)
    return sorted(at / 1000 for at in times if isinstance(at, int | float))


def _boots(install: Install, most: int) -> list[dict[str, Any]]:
    latest = "SELECT * FROM gateway_boot_lifecycle ORDER BY started_at_ms DESC LIMIT ?"
    with suppress(Unreadable), tracking.unwatched(), database(install.database) as state:
        return [dict(row) for row in state.rows(latest, [most])]
    return []
