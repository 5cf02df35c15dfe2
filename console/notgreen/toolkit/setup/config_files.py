"""A config file as it is on disk: its revision, and where in it a mistake lies."""

import hashlib
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from notgreen.access import files
from notgreen.model.errors import Unreadable
from notgreen.readings.scope import Scope
from notgreen.readings.setup import Rejection

MAX_BYTES = 16_000_000


class Malformed(Unreadable):
    """It was read, and its own program would not take it either."""

    def __init__(self, path: Path, rejection: Rejection) -> None:
        near = f" near line {rejection.line}" if rejection.line else ""
        what = rejection.syntax.removeprefix("is ") + near if rejection.syntax else rejection.error
        super().__init__(f"{path}: {what}")
        self.path = path
        self.rejection = rejection


class OnDisk(Struct, frozen=True):
    path: Path
    raw: bytes
    changed_at: float | None
    """None for a copy that was made after the moment that is judged."""

    @property
    def text(self) -> str:
        return self.raw.decode("utf-8-sig", "replace")

    @property
    def digest(self) -> str:
        return sha256(self.raw)

    @property
    def row(self) -> dict[str, Any]:
        """What its `ConfigFile` takes from it."""
        return {
            "subject": self.path.name,
            "path": str(self.path),
            "revision": self.digest[:12],
            "changed_at": self.changed_at,
        }


def on_disk(scope: Scope, path: Path, limit: int = MAX_BYTES) -> OnDisk | None:
    raw = files.read_bytes(path, limit)
    return None if raw is None else OnDisk(path, raw, changed_at(scope, path))


def changed_at(scope: Scope, path: Path) -> float | None:
    found = files.status(path)
    return found.st_mtime if found and found.st_mtime <= (scope.now or float("inf")) else None


def sha256(raw: bytes) -> str:
    return hashlib.sha256(raw).hexdigest()


def json_object(path: Path, text: str) -> dict[str, Any]:
    def refuse(word: str) -> None:  # Python alone takes NaN and Infinity
        raise json.JSONDecodeError(f"{word} is not a JSON value", text, text.find(word))

    try:
        value = json.loads(text, parse_constant=refuse)
    except json.JSONDecodeError as error:
        rejection = Rejection(syntax="is not valid JSON", line=error.lineno, error=error.msg)
        raise Malformed(path, rejection) from None
    except (ValueError, RecursionError):
        raise Unreadable(f"{path}: nested too deeply, or holds too long a number") from None
    if not isinstance(value, dict):
        raise Malformed(path, Rejection(syntax="is not a JSON object"))
    return value


def line_of(text: str, keys: Sequence[str]) -> int | None:
    """Where the last of some nested keys is written. Positions in lists are passed over."""
    position = None
    for key in (key for key in keys if not key.isdecimal()):
        written = re.compile(rf"""(?<![\w-]){re.escape(key)}["']?\s*:""")
        found = list(written.finditer(text, position or 0))
        if not found:
            return None
        # Of several with that name, the first of the least indented is the nearest in depth.
        if position is None:
            found.sort(key=lambda match: match.start() - text.rfind("\n", 0, match.start()))
        position = found[0].end()
    return None if position is None else text.count("\n", 0, position) + 1


def is_loopback(host: str) -> bool:
    return host.strip("[]").lower() in ("localhost", "::1") or host.startswith("127.")
