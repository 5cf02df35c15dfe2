"""What a unit is given, and might print."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from notgreen.access import tracking
from notgreen.model.errors import Unreadable
from notgreen.text.redaction import secrets_in
from notgreen.toolkit.secret_stores import SecretStores, hide_assignments, words_of
from notgreen.toolkit.systemd.manager import Manager

_PROPERTIES = "Id,Environment,EnvironmentFiles,WorkingDirectory,ExecStart,ExecStartPre"
_FILE = re.compile(r"(?m)^EnvironmentFiles=(.*) \(ignore_errors=\w+\)$")
_SECONDS = 2.0


def hide_secrets_of(manager: Manager, units: Sequence[str]) -> None:
    with suppress(Unreadable):
        shown = manager.systemctl("show", f"-p{_PROPERTIES}", "--", *units, timeout=_SECONDS)
        stores = SecretStores()
        for block in shown.stdout.split("\n\n"):
            unit = dict(line.partition("=")[::2] for line in block.splitlines())
            hide_assignments(words_of(unit.get("Environment", "")), unit.get("Id", ""))
            tracking.hide(secrets_in(re.findall(r"argv\[\]=(.*) ; ignore_errors", block)))
            for path in _FILE.findall(block):
                stores.env_file(Path(path))
            if (folder := unit.get("WorkingDirectory", "").lstrip("!-")).startswith("/"):
                stores.env_files(Path(folder))
