"""The scripts in /etc/cron.daily and its siblings."""

import shlex
import stat
from contextlib import suppress
from pathlib import Path

from notgreen.access import files
from notgreen.access.mount_table import MountEntry
from notgreen.model.errors import Unreadable
from notgreen.readings.jobs import Reason
from notgreen.systems.cron.commands import missing_reason
from notgreen.systems.cron.tables import misnamed
from notgreen.toolkit.systemd.paths import Need, OnRemoteMount, first_missing

PERIODS = ("hourly", "daily", "weekly", "monthly")


def why_passed_over(path: Path, debian: bool, mounts: list[MountEntry]) -> Reason | None:
    if debian and (reason := misnamed(path)):
        return reason
    with suppress(OnRemoteMount):
        if missing := first_missing([Need("program", (str(path),))], mounts):
            return missing_reason(missing.path, missing.role)
        found = files.status(path, watch=False)
        if found and not found.st_mode & stat.S_IXUSR:
            remedy = "run-parts skips it. If that is meant, rename it to end in .disabled."
            snippet = shlex.join(["sudo", "chmod", "+x", str(path)])
            return Reason("it is not executable", remedy, snippet)
        with suppress(Unreadable), files.opened(path) as file:
            if debian and not file.read(4).startswith((b"#!", b"\x7fELF")):
                return Reason("it has no #! line", "Begin it with #!/bin/sh.")
    return None
