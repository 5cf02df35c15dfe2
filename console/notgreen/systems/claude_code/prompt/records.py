"""What a session wrote down, before its first request, of the files that it had loaded."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec import Struct

from notgreen.access import files
from notgreen.access.shapes import dig, section
from notgreen.model.errors import Unreadable
from notgreen.readings.scope import Scope
from notgreen.toolkit.jobs.schedules import parse_time

LONGEST_LINE = 64_000_000
_FIRST_ROWS = 60
_WANTED = re.compile(rb'"type": ?"(?:user|model|instructions|api-request|assistant)"')
_RELEASE = re.compile(r"2\.1\.(\d{1,6})")
_RECORDS_SINCE = 358
"""From this release of 2.1, a session that lists no file is known to have loaded none."""


class Recorded(Struct):
    kind: str
    """Such as User, Project, Local or AutoMem."""
    content: str


class Record(Struct):
    began: float = 0.0
    model: str = ""
    files: dict[Path, Recorded] | None = None
    """None if the session does not say."""


def folder_of(transcript: Path) -> str:
    """Where the session began."""
    folders = (row.get("cwd") for row in _first_rows(transcript, re.compile(rb'"cwd"')))
    folder = next(filter(None, folders), "")
    return folder if isinstance(folder, str) and folder[:1] == "/" and "\0" not in folder else ""


def record_in(scope: Scope, transcript: Path) -> Record:
    record = Record()
    for row in _first_rows(transcript, _WANTED):
        attachment = section(row, "attachment")
        record.began = record.began or parse_time(row.get("timestamp")) or 0.0
        model = dig(attachment, "identity", "modelId") or dig(row, "message", "model")
        record.model = record.model or str(model or "")
        if attachment.get("type") == "instructions":
            if not attachment.get("changed"):  # a resumed session lists only what is new
                record.files = _listed(scope, attachment.get("files"))
            if record.model:
                break
        elif row.get("type") in ("api-request", "assistant"):
            release = _RELEASE.fullmatch(str(row.get("version")))
            if row["type"] == "api-request" and release and int(release[1]) >= _RECORDS_SINCE:
                record.files = record.files or {}
            break
    return record


def _listed(scope: Scope, entries: object) -> dict[Path, Recorded] | None:
    if not isinstance(entries, list):
        return None
    rows = [[dig(entry, key) for key in ("path", "type", "content")] for entry in entries]
    if not all(isinstance(value, str) for row in rows for value in row):
        return None
    return {scope.locate(path): Recorded(kind, content) for path, kind, content in rows}


def _first_rows(transcript: Path, wanted: re.Pattern[bytes]) -> Iterator[dict[str, Any]]:
    with suppress(Unreadable), files.opened(transcript) as file:  # Spend reports a bad one
        for line in islice(iter(lambda: file.readline(LONGEST_LINE), b""), _FIRST_ROWS):
            if wanted.search(line):
                with suppress(Unreadable):
                    yield section(files.parse_json(line, ""))
