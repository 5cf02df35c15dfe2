"""Takes one measurement, as a number or as a set of values."""

import heapq
import math
import shlex
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from notgreen.access import files
from notgreen.access.globbing import matching, split_glob
from notgreen.config.measuring import Measurement
from notgreen.model.errors import Unreadable
from notgreen.readings.recall import Side
from notgreen.readings.scope import Scope
from notgreen.systems.own_config.measuring.fetching import fetch
from notgreen.systems.own_config.measuring.qdrant import QdrantCollection
from notgreen.systems.own_config.measuring.queries import Rows, from_postgres, from_sqlite
from notgreen.text.wording import count, one_line

EXAMPLES = 20


class Measured(Struct):
    value: Any
    """As it came: a number, a text or a list."""
    origin: str
    command: str = ""

    def number(self) -> float:
        if isinstance(self.value, list):
            return len(self.value)
        with suppress(TypeError, ValueError, OverflowError):
            if math.isfinite(number := float(self.value)):
                return int(number) if number.is_integer() else number
        raise Unreadable(f"{self.origin}: not a number")

    def values(self, strip: str = "") -> set[str]:
        if not isinstance(self.value, list) or any(isinstance(v, dict) for v in self.value):
            raise Unreadable(f"{self.origin}: not a list of values; choose one with pick")
        return {as_text(item).removeprefix(strip) for item in self.value if item is not None}


def as_text(value: Any) -> str:
    """The same text for the same value, whichever store typed it."""
    if isinstance(value, tuple | list):
        return ":".join(map(as_text, value))
    if isinstance(value, bytes):
        return value.hex()
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def measure(scope: Scope, wanted: Measurement, timeout: float, *, as_set: bool) -> Measured:
    match wanted.kind:
        case "sqlite":
            path = scope.configured(wanted.sqlite)
            return _of_rows(from_sqlite(path, wanted.query, timeout), as_set)
        case "postgres":
            return _of_rows(
                from_postgres(wanted.postgres, wanted.query, timeout, scope.user), as_set
            )
        case "qdrant":
            return _of_qdrant(wanted, timeout, as_set)
        case "files":
            return _of_files(scope.configured(wanted.files), as_set)
        case "value":
            constant = list(wanted.value) if isinstance(wanted.value, tuple) else wanted.value
            return Measured(constant, "a constant in the config")
    return _of_answer(scope, wanted, timeout, as_set)


def local_path(scope: Scope, wanted: Measurement) -> Path | None:
    """Where its files are, if it reads any."""
    written = wanted.sqlite or wanted.files or wanted.file
    return split_glob(scope.configured(written))[0] if written else None


def side(label: str, measured: Measured, own: set[str], other: set[str]) -> Side:
    alone = own - other
    return Side(
        label=label,
        number=len(own),
        origin=measured.origin,
        command=measured.command,
        alone=len(alone),
        examples=examples(alone),
    )


def examples(values: Iterable[str]) -> list[str]:
    return [one_line(value) for value in heapq.nsmallest(EXAMPLES, values)]


def _of_rows(found: Rows, as_set: bool) -> Measured:
    if as_set:
        values = [row if len(row) > 1 else row[0] for row in found.rows]
        return Measured(values, found.origin, found.command)
    if len(found.rows) != 1 or len(found.rows[0]) != 1:
        shape = count(len(found.rows), "row") if len(found.rows) != 1 else "several columns"
        raise Unreadable(
            f"{found.origin}: the query gave {shape} instead of one number; "
            'use count(*), or must = "same-set" or "subset"'
        )
    if found.rows[0][0] is None:
        raise Unreadable(f"{found.origin}: the query gave NULL instead of a number")
    return Measured(found.rows[0][0], found.origin, found.command)


def _of_qdrant(wanted: Measurement, timeout: float, as_set: bool) -> Measured:
    store = QdrantCollection(wanted.qdrant, wanted.collection, wanted.api_key, timeout)
    if wanted.requests:
        store.health()  # a misspelt collection would have no requests either
        number = getattr(store.traffic(), wanted.requests)
        return Measured(number, store.origin, store.traffic_command())
    where, has = wanted.filter or None, wanted.has
    if not as_set and not wanted.field:
        return Measured(store.count(where, has), store.origin, store.count_command(where, has))
    fields = [wanted.field] if wanted.field else []
    values = {
        as_text(value)
        for point in store.points(fields, where, has)
        for value in (point.values(wanted.field) if fields else [point.id])
    }
    return Measured(list(values), store.origin, store.points_command(fields, where, has))


def _of_files(glob: Path, as_set: bool) -> Measured:
    root, pattern = split_glob(glob)
    pattern = pattern or ("**", "*")
    names = list(matching(root, pattern))
    depth = (
        [] if "**" in pattern else ["-mindepth", str(len(pattern)), "-maxdepth", str(len(pattern))]
    )
    path = "./" + "/".join(pattern).replace("**/", "*")
    find = ["find", ".", *depth, "-type", "f", "-path", path, "!", "-path", "*/.*"]
    command = f"cd {shlex.quote(str(root))} && {shlex.join(find)}{'' if as_set else ' | wc -l'}"
    return Measured(names, str(glob), command)


def _of_answer(scope: Scope, wanted: Measurement, timeout: float, as_set: bool) -> Measured:
    answer = fetch(scope, wanted, timeout, wanted.file)
    text = answer.text.strip()
    if wanted.pick or text.startswith(("[", "{")):
        value = answer.json(wanted.pick)
    elif as_set and wanted.url:
        value = files.parse_json(text, answer.origin)  # a login page is not a list of values
    else:
        value = [line.strip() for line in text.splitlines() if line.strip()] if as_set else text
    return Measured(value, answer.origin, answer.command)
