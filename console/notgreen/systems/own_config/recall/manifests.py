"""Reads the covered dates from a journal's manifest."""

import csv
import io
import re
from datetime import date
from pathlib import Path
from typing import Any

from notgreen.access import files
from notgreen.config.recall import Journal
from notgreen.model.probes import Unreadable
from notgreen.readings.recall import Coverage
from notgreen.systems.journal_coverage import settled, up_to
from notgreen.systems.journal_dates import day_in

_USUAL_FIELDS = ("covers", "covered", "covered_date", "date", "day")


def is_manifest(name: str) -> bool:
    return bool(re.fullmatch(r"(?i)manifest(\.(jsonl?|ndjson|csv|tsv|txt))?", name))


def by_manifest(path: Path, journal: Journal, today: date) -> Coverage:
    text = files.read_text(path)
    if text is None:
        raise Unreadable(f"{path}: no such manifest")
    fields = (journal.manifest_field,) if journal.manifest_field else _USUAL_FIELDS
    rows = _rows(path, text.strip())
    cells = [_cell(row, fields) for row in rows]
    dated = {cell: found for cell in cells if (found := day_in(cell))}
    if rows and not dated:
        raise Unreadable(f"{path}: no row has a date under {', '.join(fields)}; set manifest_field")
    periods = settled(dated, today, journal.date_order, str(path))
    return Coverage(
        days=up_to(today, [period.last for period in periods.values()]),
        entries=sum(cell in dated for cell in cells),
        dated_by="manifest",
        origin=str(path),
    )


def _rows(path: Path, text: str) -> list[Any]:
    suffix = path.suffix.lower()
    lines = [line for line in text.split("\n") if line.strip()]
    if suffix in (".csv", ".tsv") and lines and not day_in(lines[0]):
        table = csv.DictReader(
            io.StringIO(text), delimiter=max("\t;,", key=lines[0].count), skipinitialspace=True
        )
        try:
            return list(table)
        except csv.Error as error:
            raise Unreadable(f"{path}: not valid CSV: {error}") from None
    if suffix not in (".json", ".jsonl", ".ndjson") and not text.startswith("{"):
        return lines
    if all(line.startswith("{") and line.rstrip().endswith("}") for line in lines[:-1]):
        documents = [files.parse_json(line, str(path)) for line in lines]
    else:
        documents = [files.parse_json(text, str(path))]
    return [row for document in documents for row in _unwrapped(document)]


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
