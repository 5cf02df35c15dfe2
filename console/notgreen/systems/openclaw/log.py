"""OpenClaw's log: JSON lines, in a file for each day or in the one that the config names."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from notgreen.access import files, tracking
from notgreen.access.shapes import dig
from notgreen.model.errors import Unreadable
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.install import Install
from notgreen.toolkit.jobs.schedules import parse_time
from notgreen.toolkit.logs import MAX_BYTES, Entry, last_lines

SHARED_FOLDER = Path("/tmp/openclaw")
_ARCHIVES = 5


def read_log(
    scope: Scope,
    install: Install,
    *,
    since: float = 0.0,
    containing: Sequence[str] = (),
    max_bytes: int = MAX_BYTES,
) -> list[Entry]:
    """Oldest first. `containing` picks lines before they are parsed, so it is matched against
    JSON text. The command line copies its output here, as the subsystem "openclaw"."""
    lines = last_lines(log_files(scope, install), since, containing, max_bytes)
    until = scope.now or float("inf")
    return [entry for line in lines if (entry := _entry(line)) and since <= entry.at <= until]


def log_files(scope: Scope, install: Install) -> list[Path]:
    """Newest first. Empty where the log is out of sight, as that of a copy or a container is."""
    with tracking.unwatched():
        if chosen := dig(install.settings, "logging", "file"):
            path = scope.locate(str(chosen))
            if scope.foreign and not scope.holds(path):
                return []
            archives = [path.with_suffix(f".{n + 1}{path.suffix}") for n in range(_ARCHIVES)]
            return list(filter(files.exists, [path, *archives]))
        return [] if scope.foreign else _dated(scope, install)


def _dated(scope: Scope, install: Install) -> list[Path]:
    """The usual folder belongs to whichever user came first; the others get one each."""
    state = files.status(install.state_dir)
    if state is None:
        return []
    own = Path(scope.env.get("TMPDIR") or SHARED_FOLDER.parent) / f"openclaw-{state.st_uid}"
    profile = re.escape(f"-{install.profile}") if install.profile else ""
    name = re.compile(rf"openclaw{profile}-(\d{{4}}-\d\d-\d\d)(?:\.(\d))?\.log")
    found = [
        (match[1], -int(match[2] or 0), path)
        for folder in (SHARED_FOLDER, own)
        if (status := files.status(folder)) and status.st_uid == state.st_uid
        for path in files.list_dir(folder)
        if (match := name.fullmatch(path.name))
    ]
    return [path for *_, path in sorted(found, reverse=True)]


def _entry(line: str) -> Entry | None:
    """None for a line that is half written, or not OpenClaw's."""
    with suppress(Unreadable):
        record = files.parse_json(line, "")
        if at := parse_time(dig(record, "time") or dig(record, "_meta", "date")):
            name = str(dig(record, "_meta", "name") or "")
            parts = [part for key, part in record.items() if key.isdecimal() and part != name]
            # Older releases write no `message`, only the arguments of the call.
            words = " ".join(part for part in parts if isinstance(part, str))
            source = files.parse_json(name, "") if name.startswith("{") else None
            return Entry(
                at=at,
                level=str(dig(record, "_meta", "logLevelName") or ""),
                subsystem=str(dig(source, "subsystem") or dig(source, "module") or name),
                message=str(record.get("message") or words),
                details={k: v for part in parts if isinstance(part, dict) for k, v in part.items()},
            )
    return None
