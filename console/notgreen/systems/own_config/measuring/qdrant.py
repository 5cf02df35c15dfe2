"""The read-only part of Qdrant's HTTP API."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, TypeVar
from urllib.parse import quote

from msgspec import Struct

from notgreen.access import files
from notgreen.access.http import Reply
from notgreen.access.shapes import dig, shaped
from notgreen.model.errors import Unreadable
from notgreen.readings.qdrant import Traffic
from notgreen.systems.own_config.measuring.fetching import ask, curl
from notgreen.systems.own_config.measuring.queries import MAX_ROWS
from notgreen.text.wording import one_line

T = TypeVar("T")
Filter = dict[str, Any]

PAGE = 2000
_METRICS = "/metrics?per_collection=true"
_LIMIT = re.compile(r"Limit exceeded \d+ > ([1-9]\d*) for \W*limit")
_COUNTER = re.compile(r"^\w*(?:rest|grpc)_responses_total\{(.*)\} (\d\S*)", re.MULTILINE)
_LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')
# Counting, scrolling and fetching by id are bookkeeping, ours among it, rather than recall.
_SEARCH = re.compile(r"(?i)points/(search|query|recommend|discover)")
_WRITE = re.compile(r"(?i)PUT .*/points$|.*points/(upsert|batch|updatebatch)$")


class Point(Struct):
    id: int | str
    payload: dict[str, Any] | None = None

    def values(self, field: str) -> list[Any]:
        """Qdrant treats a list in a payload as several values."""
        value = dig(self.payload, *field.split("."))
        return [
            item for item in (value if isinstance(value, list) else [value]) if item is not None
        ]


class Health(Struct):
    status: str
    optimizer_status: str | dict[str, Any] = "ok"


class _Page(Struct):
    points: list[Point]
    next_page_offset: int | str | None = None


class _Count(Struct):
    count: int


class _Refused(Unreadable):
    """HTTP 400. Strict mode refuses long pages, exact counts and filters on unindexed fields."""


def _narrowed(where: Filter | None, has: str) -> Filter | None:
    conditions = [
        part for part in (where, has and {"must_not": [{"is_empty": {"key": has}}]}) if part
    ]
    return {"must": conditions} if conditions else None


class QdrantCollection:
    def __init__(self, url: str, name: str, api_key: str, timeout: float) -> None:
        self.origin = f"Qdrant at {url}, collection {name}"
        self._url = url.rstrip("/")
        self._name = name
        self._path = f"/collections/{quote(name, safe='')}"
        self._headers = {"api-key": api_key} if api_key else {}
        self._timeout = timeout
        self._page = PAGE

    def health(self) -> Health:
        return self._result(self._path, None, Health)

    def count(self, where: Filter | None = None, has: str = "") -> int:
        """Of the points that match `where`, and have a value in the field `has`."""
        try:
            return self._result(*self._counting(_narrowed(where, has)), _Count).count
        except _Refused:
            return sum(1 for _ in self.points([], where, has))

    def count_command(self, where: Filter | None = None, has: str = "") -> str:
        return self._command(*self._counting(_narrowed(where, has)))

    def points(
        self, fields: Sequence[str], where: Filter | None = None, has: str = ""
    ) -> Iterator[Point]:
        try:
            yield from self._points(fields, _narrowed(where, has))
        except _Refused:
            if not has:
                raise
            unfiltered = self._points(list(dict.fromkeys([*fields, has])), where)
            yield from (point for point in unfiltered if point.values(has))

    def _points(self, fields: Sequence[str], where: Filter | None) -> Iterator[Point]:
        path, body = self._scrolling(fields, where)
        asked_for = 0
        while asked_for < MAX_ROWS:
            page = self._scrolled(path, body)
            yield from page.points
            if page.next_page_offset is None:
                return
            body["offset"] = page.next_page_offset
            asked_for += self._page
        raise Unreadable(f"{self.origin}: over the limit of {MAX_ROWS:,} points")

    def points_command(
        self, fields: Sequence[str], where: Filter | None = None, has: str = ""
    ) -> str:
        return self._command(*self._scrolling(fields, _narrowed(where, has)))

    def traffic(self) -> Traffic:
        metrics = self._ask(_METRICS, None).text
        if "app_info" not in metrics and not _COUNTER.search(metrics):
            raise Unreadable(f"{self.origin}: /metrics is in an unknown format")
        traffic = Traffic(writes=0, searches=0, own=False)
        for written, number in _COUNTER.findall(metrics):
            labels = dict(_LABEL.findall(written))
            traffic.own |= "collection" in labels
            succeeded = labels.get("status", "0") in ("0", "200", "202")  # gRPC's OK is 0
            if succeeded and labels.get("collection", self._name) == self._name:
                request = f"{labels.get('method', '')} {labels.get('endpoint', '')}"
                traffic.searches += int(float(number)) if _SEARCH.search(request) else 0
                traffic.writes += int(float(number)) if _WRITE.match(request) else 0
        return traffic

    def traffic_command(self) -> str:
        return f"{self._command(_METRICS, None)} | grep responses_total"

    def started(self) -> float | None:
        """When the server's counters began, if it tells us."""
        with suppress(Unreadable, ValueError):
            telemetry = self._result("/telemetry", None, dict[str, Any])
            return datetime.fromisoformat(str(dig(telemetry, "app", "startup"))).timestamp()
        return None

    def _scrolled(self, path: str, body: dict[str, Any]) -> _Page:
        try:
            return self._result(path, body, _Page)
        except _Refused as error:
            if not (most := _LIMIT.search(str(error))):
                raise
            body["limit"] = self._page = int(most[1])
            return self._result(path, body, _Page)

    def _counting(self, where: Filter | None) -> tuple[str, dict[str, Any]]:
        return f"{self._path}/points/count", {"exact": True} | ({"filter": where} if where else {})

    def _scrolling(self, fields: Sequence[str], where: Filter | None) -> tuple[str, dict[str, Any]]:
        body = {"limit": self._page, "with_payload": list(fields) or False, "with_vector": False}
        return f"{self._path}/points/scroll", body | ({"filter": where} if where else {})

    def _command(self, path: str, body: object) -> str:
        return curl(self._url + path, body, self._headers)

    def _result(self, path: str, body: object, kind: type[T]) -> T:
        envelope = files.parse_json(self._ask(path, body).text, self.origin)
        return shaped(dig(envelope, "result"), kind, self.origin)

    def _ask(self, path: str, body: object) -> Reply:
        reply = ask(self._url + path, body, self._headers, self._timeout)
        if reply.status == 200:
            return reply
        said = reply.text
        with suppress(Unreadable):
            said = str(dig(reply.json(), "status", "error") or said)
        hint = " (check api_key)" if reply.status in (401, 403) else ""
        failure = _Refused if reply.status == 400 else Unreadable
        raise failure(f"{self.origin}: HTTP {reply.status}{hint}: {one_line(said)}")
