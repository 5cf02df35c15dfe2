"""What Hermes itself recorded of withholding a file's text, since that file last changed."""

import re
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from notgreen.access import files, tracking
from notgreen.access.sqlite import database
from notgreen.model.errors import Unreadable
from notgreen.readings.scope import Scope
from notgreen.systems.hermes.budgets.scanner import Scanner
from notgreen.systems.hermes.install import Install
from notgreen.systems.hermes.log import read_log

_LOGGED = re.compile(r"[\w ]+ (\S+) blocked[\w ]*: ([\w+, ]+)")
_LOG_BYTES = 500_000


class RecordedBlock(Struct):
    names: list[str]
    """Of the patterns that the log gives."""
    prompt: str
    """The newest one that was built from this text, if a session has kept it."""


def recorded_block(
    scope: Scope, install: Install, scanner: Scanner, path: Path
) -> RecordedBlock | None:
    """Other rows report a log or a database that cannot be read."""
    names: set[str] = set()
    since, prompt, folder = scanner.patterns.installed_at, "", ""
    with suppress(Unreadable):
        if found := files.status(path):
            since = max(since, found.st_mtime)
        words = [f" {path.name} blocked"]
        for entry in read_log(
            scope, install, "errors", since=since, containing=words, max_bytes=_LOG_BYTES
        ):
            if (match := _LOGGED.fullmatch(entry.message)) and match[1] == path.name:
                names.update(match[2].split(", "))
        if names:
            prompt, folder = _newest_prompt(install, path.name, since)
    # The log gives only the name, and a chat may have met a file of that name in any folder.
    is_own = path.parent in (install.home, install.home / "memories")
    is_this_file = is_own or (prompt and scope.locate(folder or "~") == path.parent)
    return RecordedBlock(sorted(names), prompt) if names and is_this_file else None


def _newest_prompt(install: Install, name: str, since: float) -> tuple[str, str]:
    """With the folder that its session worked in."""
    query = """SELECT system_prompt, cwd FROM sessions
        WHERE started_at >= ? AND instr(system_prompt, ?) ORDER BY started_at DESC LIMIT 1"""
    with tracking.unwatched(), database(install.home / "state.db") as db:
        for prompt, folder in db.rows(query, [since, f"[BLOCKED: {name} "]):
            return str(prompt), str(folder or "")
    return "", ""
