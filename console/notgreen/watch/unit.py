"""The systemd user unit that keeps `notgreen watch` running."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from notgreen.access import commands
from notgreen.access.accounts import make_private_dir
from notgreen.access.writing import write_atomically
from notgreen.engine.watch_status import UNIT
from notgreen.model.errors import Unreadable
from notgreen.readings.scope import Account

_MARK = "# Written by `notgreen watch --install`. Put changes of your own in a drop-in."
_TEMPLATE = """\
{mark}
[Unit]
Description=notgreen: alerts and metrics
StartLimitIntervalSec=0

[Service]
ExecStart={command}
Environment={path}
Restart=always
RestartSec=10
KillMode=mixed
Nice=5

[Install]
WantedBy=default.target
"""


def install(folder: Path, user: Account, arguments: Sequence[str]) -> Path:
    """Raises `Unreadable` with the cause."""
    path = _ours(folder)
    _systemctl(user, "show-environment")  # before anything is written
    words = [sys.executable, "-P", "-m", "notgreen", "watch", *arguments]
    text = _TEMPLATE.format(
        mark=_MARK,
        command=" ".join(_quoted(word).replace("$", "$$") for word in words),
        path=_quoted(f"PATH={os.environ.get('PATH', os.defpath)}"),
    )
    make_private_dir(folder, user)
    write_atomically(path, os.fsencode(text), user)
    for step in (["daemon-reload"], ["enable", UNIT], ["restart", UNIT]):
        _systemctl(user, *step)
    return path


def uninstall(folder: Path, user: Account) -> bool:
    """Returns whether there was one."""
    path = _ours(folder)
    if not path.exists():
        return False
    _systemctl(user, "disable", "--now", UNIT)
    path.unlink()
    _systemctl(user, "daemon-reload")
    return True


def lingers(user: Account) -> bool:
    return Path("/var/lib/systemd/linger", user.name).exists()


def _ours(folder: Path) -> Path:
    path = folder / UNIT
    if path.exists() and not path.read_text("utf-8", "replace").startswith(_MARK):
        raise Unreadable(f"{path} was not written by notgreen; it is left as it is")
    return path


def _systemctl(user: Account, *arguments: str) -> None:
    finished = commands.run(["systemctl", "--user", *arguments], timeout=60, user=user)
    if finished.status:
        raise Unreadable(f"systemctl --user {arguments[0]}: {finished.complaint}")


def _quoted(word: str) -> str:
    escapes = {"\\": "\\\\", '"': '\\"', "%": "%%", "\n": "\\n"}
    return '"' + "".join(escapes.get(character, character) for character in word) + '"'
