"""What an OpenClaw gateway wrote of its last start."""

from contextlib import suppress
from pathlib import Path

import psutil
from msgspec import Struct

from notgreen.access import tracking
from notgreen.access.processes import alive
from notgreen.access.shapes import dig
from notgreen.access.sqlite import database
from notgreen.model.errors import Unreadable
from notgreen.systems.openclaw.install import Install, gateway_lock
from notgreen.systems.openclaw.program import serves


class LastStart(Struct):
    origin: str = ""
    pid: object = None
    outcome: str = ""
    """Such as "clean_stop"; "running" until the gateway records its end."""
    stated_dir: Path | None = None
    """The state folder as that gateway knows it."""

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
    with suppress(Unreadable), tracking.unwatched(), database(install.database) as state:
        for pid, ended, outcome in state.rows(
            "SELECT pid, completed_at_ms, outcome FROM gateway_boot_lifecycle"
            " ORDER BY started_at_ms DESC LIMIT 1"
        ):
            origin = f"{install.database}: gateway_boot_lifecycle"
            return LastStart(origin, pid, str(outcome or "stopped") if ended else "running")
    return LastStart()
