"""The launchd agent that keeps `notgreen watch` running on a Mac."""

import os
import plistlib
import sys
from collections.abc import Sequence
from pathlib import Path

from notgreen.access import launchctl
from notgreen.access.accounts import make_private_dir
from notgreen.access.writing import write_atomically
from notgreen.model.errors import Unreadable
from notgreen.readings.scope import Account
from notgreen.readings.watch import LABEL, MAC_LOG

_MARK = "NOTGREEN_WROTE_THIS"
"""A variable, since launchd complains of keys that it does not know."""


def install(user: Account, arguments: Sequence[str]) -> Path:
    """Raises `Unreadable` with the cause."""
    path, log, domain = _ours(user), user.home / MAC_LOG, f"gui/{user.uid}"
    if not launchctl.has_domain(domain):  # before anything is written
        raise Unreadable(f"launchd runs {user.name}'s agents only after a login at the screen")
    plist = {
        "Label": LABEL,
        "ProgramArguments": [sys.executable, "-P", "-m", "notgreen", "watch", *arguments],
        "EnvironmentVariables": {"PATH": os.environ.get("PATH", os.defpath), _MARK: "1"},
        "RunAtLoad": True,
        "KeepAlive": True,
        "Nice": 5,
        "StandardOutPath": str(log),
        "StandardErrorPath": str(log),
    }
    try:
        content = plistlib.dumps(plist)
    except ValueError as error:
        raise Unreadable(f"{path} cannot hold this command: {error}") from None
    for folder in (path.parent, log.parent):
        make_private_dir(folder, user)
    write_atomically(path, content, user)
    target = f"{domain}/{LABEL}"
    launchctl.change("bootout", target)
    launchctl.change("enable", target)
    launchctl.change("bootstrap", domain, str(path))
    launchctl.change("kickstart", target)
    return path


def uninstall(user: Account) -> bool:
    """Returns whether there was one."""
    path = _ours(user)
    if not path.exists():
        return False
    launchctl.change("bootout", f"gui/{user.uid}/{LABEL}")
    path.unlink()
    return True


def _ours(user: Account) -> Path:
    path = user.home / "Library/LaunchAgents" / f"{LABEL}.plist"
    if path.exists() and _MARK.encode() not in path.read_bytes():
        raise Unreadable(f"{path} was not written by notgreen; it is left as it is")
    return path
