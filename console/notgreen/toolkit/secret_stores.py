"""Reads the places where programs keep their secrets, only so that these can be masked.

Nothing here is judged: what cannot be read is passed over, and no remote mount is entered.
"""

import json
import re
import shlex
from collections.abc import Iterable, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from notgreen.access import files, tracking
from notgreen.access.env_files import read_dotenv
from notgreen.access.mount_table import mount_of, mount_table
from notgreen.access.sqlite import database
from notgreen.model.errors import Unreadable
from notgreen.readings.scope import Scope
from notgreen.text.redaction import secrets_in
from notgreen.toolkit.systemd.paths import OnRemoteMount, exists

ENV_FILES = (".env", ".env.*", "*.env", ".envrc")
_SAMPLES = (".example", ".sample", ".template", ".dist")
_MAX_BYTES = 4_000_000
_MOST_FILES = 50
_LOGIN_FIELDS = ("key", "access", "refresh")
"""Too common to mark a secret anywhere but in a store of logins."""
_UNIT_SETTING = re.compile(r"(?m)^\s*(Environment|EnvironmentFile)\s*=\s*-?(.*)$")


class SecretStores:
    def __init__(self, *in_use: Path) -> None:
        """The mounts of the folders `in_use` are being read anyway, so they may be entered."""
        mounts = mount_table()
        entered = [mount_of(folder, mounts) for folder in in_use]
        self._mounts = [mount for mount in mounts if mount not in entered]

    def env_files(self, folder: Path) -> None:
        for path in self._matching(folder, ENV_FILES):
            self.env_file(path)

    def env_file(self, path: Path) -> None:
        if self._is_there(path) and not path.name.endswith(_SAMPLES):
            with tracking.unwatched():
                read_dotenv(path)

    def settings(self, folder: Path, *patterns: str) -> None:
        for path in self._matching(folder, patterns):
            with suppress(ValueError, RecursionError):
                tracking.hide(secrets_in(json.loads(self._text(path))))

    def logins(self, folder: Path, *patterns: str) -> None:
        """JSON files, or files that hold one bare key."""
        for path in self._matching(folder, patterns):
            self.key_file(path)

    def key_file(self, path: Path) -> None:
        hide_login(self._text(path))

    def tables(self, path: Path, queries: Mapping[str, str]) -> None:
        """By table, a query whose values are logins."""
        if self._is_there(path):
            with suppress(Unreadable), tracking.unwatched(), database(path) as db:
                for table in queries.keys() & db.tables():
                    for (value,) in db.rows(queries[table]):
                        hide_login(str(value))

    def user_units(self, scope: Scope, prefix: str) -> None:
        """A gateway's own log may repeat what its unit gave it."""
        folder = scope.home / ".config/systemd/user"
        paths = self._matching(folder, [f"{prefix}*.service"])
        for drop_ins in self._matching(folder, [f"{prefix}*.service.d"]):
            paths += self._matching(drop_ins, ["*.conf"])
        for path in paths:
            for setting, value in _UNIT_SETTING.findall(self._text(path)):
                if setting == "Environment":
                    hide_assignments(words_of(value))
                else:
                    self.env_file(scope.locate(value.strip().replace("%h", "~")))

    def _matching(self, folder: Path, patterns: Iterable[str]) -> list[Path]:
        with suppress(OSError):
            if self._is_there(folder):
                paths = sorted(folder.iterdir())
                found = [p for p in paths if any(fnmatchcase(p.name, each) for each in patterns)]
                return found[:_MOST_FILES]
        return []

    def _text(self, path: Path) -> str:
        with suppress(Unreadable), tracking.unwatched():
            if self._is_there(path):
                return files.read_text(path, _MAX_BYTES) or ""
        return ""

    def _is_there(self, path: Path) -> bool:
        with suppress(OnRemoteMount, ValueError):
            return exists(str(path), self._mounts)
        return False


def words_of(line: str) -> list[str]:
    try:
        return shlex.split(line)
    except ValueError:
        return line.split()


def hide_assignments(words: Iterable[object], name: str = "") -> None:
    """Each is `NAME=value`. A password that is part of its service's `name` is no secret."""
    variables = dict(str(word).partition("=")[::2] for word in words)
    tracking.hide(secret for secret in secrets_in(variables) if secret not in name)


def hide_login(text: str) -> None:
    def as_tokens(fields: dict[str, object]) -> dict[str, object]:
        return {f"{n}_token" if n in _LOGIN_FIELDS else n: value for n, value in fields.items()}

    if text.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            tracking.hide(secrets_in(json.loads(text, object_hook=as_tokens)))
    elif len(text.split()) == 1 and len(text) < 4096:
        tracking.hide([text])
