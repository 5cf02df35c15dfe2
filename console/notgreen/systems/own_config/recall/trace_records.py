"""Fetches a trace, which is one JSON document or one on each line."""

import io
from contextlib import suppress
from datetime import datetime
from typing import Any

from msgspec import Struct

from notgreen.access import files
from notgreen.config.recall import Trace
from notgreen.model.errors import Unreadable
from notgreen.readings.scope import Scope
from notgreen.systems.own_config.measuring.fetching import fetch
from notgreen.systems.own_config.measuring.picking import picked


class Records(Struct, kw_only=True):
    reads: list[Any]
    """Oldest first, as are the decisions."""
    decisions: list[Any]
    damaged: int
    """Lines that are not JSON."""
    origin: str
    command: str


def load_records(scope: Scope, trace: Trace) -> Records:
    answer = fetch(scope, trace, trace.timeout, trace.file)
    origin, damaged = answer.origin, 0
    try:
        documents = [files.parse_json(answer.text, origin)]
    except Unreadable:
        documents, damaged = _lines(answer.text)
        if not documents or not answer.text.startswith("{") or damaged > len(documents):
            raise
    if trace.file and (len(documents) > 1 or _is_recorded(documents[0])):
        renamed = files.read_text(scope.configured(f"{trace.file}.1")) or ""
        documents = _lines(renamed)[0] + documents
    found = Records(reads=[], decisions=[], damaged=damaged, origin=origin, command=answer.command)
    for document in documents:
        record = picked(document, trace.pick, origin)
        decisions = _at(record, trace.decisions)
        if isinstance(decisions, list):
            found.decisions += decisions
        # A record with neither part counts as a search, whose reader says which field is missing.
        if not isinstance(decisions, list) or _at(record, trace.stages) is not None:
            found.reads.append(record)
    return found


def time_of(written: object) -> float | None:
    with suppress(ValueError, OverflowError):
        return datetime.fromisoformat(written).timestamp() if isinstance(written, str) else None
    return None


def _lines(text: str) -> tuple[list[Any], int]:
    """A last line that has no end yet is still being written, and does not count as damaged."""
    documents, damaged = [], 0
    for line in io.StringIO(text):
        try:
            document = files.parse_json(line, "") if line.startswith("{") else None
        except Unreadable:
            document = None
        if document is not None:
            documents.append(document)
        elif line.strip() and line.endswith("\n"):
            damaged += 1
    return documents, damaged


def _is_recorded(document: Any) -> bool:
    """Whether this may be the first line of a file that the recorder has just begun."""
    return isinstance(document, dict) and ("at" in document or list(document) == ["decisions"])


def _at(record: Any, path: str) -> Any:
    with suppress(Unreadable):
        return picked(record, path, "")
    return None
