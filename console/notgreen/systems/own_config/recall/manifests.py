"""Reads the covered dates from a journal's manifest."""

import csv
import re
from datetime import date
from pathlib import Path
from typing import Any

from notgreen.access import files
from notgreen.config.recall import Journal
from notgreen.model.errors import Unreadable
from notgreen.readings.recall import Coverage
from notgreen.toolkit.recall.journal_coverage import settled, up_to
from notgreen.toolkit.recall.journal_dates import day_in

_USUAL_FIELDS = ("covers", "covered", "covered_date", "date", "day")


def is_manifest(name: str) -> bool:
    return bool(re.fullmatch(r"(?i)manifest(\.(jsonl?|ndjson|csv|tsv|txt))?", name))


def by_manifest(path: Path, journal: Journal, today: date) -> Coverage:
    text = files.read_text(path)
    if text is None:
        raise Unreadable(f"{path}: no such manifest")
    fields = (journal.manifest_field,) if journal.manifest_field else _USUAL_FIELDS
    rows = _rows(path, text.strip(), fields)
    cells = [_cell(row, fields) for row in rows]
    dated = {cell: found for cell in cells if (found := day_in(cell))}
    if rows and not dated:
        raise Unreadable(f"{path}: no row has a date in {', '.join(fields)}. Set manifest_field.")
    periods = settled(dated, today, journal.date_order, str(path))
    return Coverage(
        days=up_to(today, [period.last for period in periods.values()]),
        entries=sum(cell in dated for cell in cells),
        dated_by="manifest",
        origin=str(path),
    )


def _rows(path: Path, text: str, fields: tuple[str, ...]) -> list[Any]:
    suffix = path.suffix.lower()
    lines = [line for line in re.split("[\r\n]", text) if line.strip()]
    if suffix in (".csv", ".tsv") and lines:
        return _table(path, lines, fields)
    if suffix not in (".json", ".jsonl", ".ndjson") and not text.startswith("{"):
        return lines
    if all(line.startswith("{") and line.rstrip().endswith("}") for line in lines[:-1]):
        torn = len(lines) > 1 and not lines[-1].rstrip().endswith("}")  # by a crash, or by now
        documents = [files.parse_json(line, str(path)) for line in lines[: len(lines) - torn]]
    else:
        documents = [files.parse_json(text, str(path))]
    return [row for document in documents for row in _unwrapped(document)]


def _table(path: Path, lines: list[str], fields: tuple[str, ...]) -> list[Any]:
    """A title may stand above the header, which is the first line to name the field."""
    wanted = {field.lower() for field in fields}
    cells = ({cell.strip('" ') for cell in re.split("[\t;,]", line.lower())} for line in lines)
    header = next((number for number, names in enumerate(cells) if names & wanted), None)
    if header is None:  # either it has none, or the field has another name
        return lines if day_in(lines[0]) else [{}]
    delimiter = max("\t;,", key=lines[header].count)
    try:
        return list(csv.DictReader(lines[header:], delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise Unreadable(f"{path}: not valid CSV: {error}") from None


def _unwrapped(document: Any) -> list[Any]:
    """A document is a row, a list of rows, or an object around such a list."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    inner = [row for value in document.values() if isinstance(value, list) for row in value]
    return [document, *(row for row in inner if isinstance(row, dict))]


def _cell(row: Any, fields: tuple[str, ...]) -> str:
    if not isinstance(row, dict):
        return str(row)
    lowered = {str(key).strip().lower(): value for key, value in row.items()}
    return next((str(lowered[field.lower()]) for field in fields if field.lower() in lowered), "")
