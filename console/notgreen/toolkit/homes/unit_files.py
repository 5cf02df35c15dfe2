"""Picks the units that may run an agent. Asking a manager about every unit would take a second."""

import re
from contextlib import suppress
from pathlib import Path

from notgreen.access import files, tracking
from notgreen.access.mount_table import MountEntry
from notgreen.model.errors import Unreadable
from notgreen.toolkit.homes.layouts import layouts, resolved
from notgreen.toolkit.systemd.manager import Manager

_SYSTEM_UNITS = ("/etc/systemd/system", "/usr/local/lib/systemd/system", "/run/systemd/system")


def units_that_name_a_runtime(manager: Manager, mounts: list[MountEntry]) -> list[str]:
    words = re.compile("|".join(re.escape(layout.system) for layout in layouts()))
    own = manager.user and [manager.user.home / ".config/systemd/user"]
    names = set()
    for written in own or map(Path, _SYSTEM_UNITS):
        folder, is_local = resolved(written, mounts)
        # A package's unit, or an instance of a template, has only a link that has it started.
        for pattern in ("*.service", "*.wants/*.service") if is_local else ():
            for path in folder.glob(pattern):
                real, is_local = resolved(path, mounts)
                with suppress(Unreadable), tracking.unwatched():
                    text = files.read_text(real) if is_local else ""
                    if words.search(f"{path.name} {text}") and not path.stem.endswith("@"):
                        names.add(path.name)
    return sorted(names)
