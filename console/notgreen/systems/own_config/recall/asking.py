"""Puts a canary's question through the real path, and looks for the answer among the hits."""

import importlib
import re
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any
from urllib.parse import quote

from notgreen.access import tracking
from notgreen.access.shapes import dig
from notgreen.config.measuring import Fetch
from notgreen.config.recall import Canary
from notgreen.model.errors import Absent, Unreadable
from notgreen.model.fixes import Refused
from notgreen.readings.recall import Answer
from notgreen.readings.scope import Scope
from notgreen.systems.own_config.measuring.fetching import Failed, Fetched, fetch
from notgreen.systems.own_config.measuring.picking import picked
from notgreen.text.wording import one_line
from notgreen.toolkit.recall.searching import Found, Hit
from notgreen.toolkit.why.phrases import EXACT, Phrase

_MOST_HITS_KEPT = 100
_BLANK = re.compile(r"\{([^{}]+)\}")
_LIST_KEYS = ("results", "chunks", "hits", "matches", "memories", "items", "data", "result")
_PLACE_KEYS = ("path", "file_path", "file", "source", "id", "chunk_id")


def ask(scope: Scope, canary: Canary) -> Answer:
    try:
        with tracking.unwatched():
            found = _search(scope, canary)
    except Failed as error:
        found = Found(failure=str(error), command=error.command)
    except (Absent, Refused, Unreadable) as error:
        return Answer(at=time.time(), obstacle=str(error))
    texts = [hit.text for hit in found.hits]
    ranks = {text: rank_of(text, texts) for text in canary.expected}
    missing = [text for text, rank in ranks.items() if not rank]
    return Answer(
        at=time.time(),
        hits=[one_line(hit.place, 120) for hit in found.hits[:_MOST_HITS_KEPT]],
        rank=max(ranks.values()) if found.ranked and not missing else None,
        missing=missing,
        forbidden=[text for text in canary.forbidden if rank_of(text, texts)],
        failure=found.failure,
        command=found.command,
    )


def module_of(via: str) -> str:
    return f"notgreen.systems.{via.replace('-', '_')}.recall.search"


def _search(scope: Scope, canary: Canary) -> Found:
    if canary.via:
        found: Found = importlib.import_module(module_of(canary.via)).search(scope, canary)
        return found
    return ask_own(scope, canary, {"ask": canary.ask}, canary.timeout)


def ask_own(
    scope: Scope, search: Fetch, values: Mapping[str, object], timeout: float, by_line: bool = False
) -> Found:
    """Asks a `url` or a `command`, with each `{name}` filled in. `by_line` is for plain text."""
    request = Fetch(
        url=_filled_text(search.url, values, lambda text: quote(text, safe="")),
        body=_filled(search.body, values),
        headers=search.headers,
        command=tuple(_filled_text(word, values) for word in search.command),
    )
    return _hits_in(fetch(scope, request, timeout), search.pick, by_line)


def _filled(value: Any, values: Mapping[str, object]) -> Any:
    """A `{name}` that stands alone keeps its type, so that a number is sent as one."""
    if isinstance(value, dict):
        return {key: _filled(item, values) for key, item in value.items()}
    if isinstance(value, list):
        return [_filled(item, values) for item in value]
    if not isinstance(value, str):
        return value
    alone = _BLANK.fullmatch(value)
    return values[alone[1]] if alone and alone[1] in values else _filled_text(value, values)


def _filled_text(
    text: str, values: Mapping[str, object], escape: Callable[[str], str] = str
) -> str:
    def fill(blank: re.Match[str]) -> str:
        if (value := values.get(blank[1])) is None:
            return blank[0]
        return escape(str(value).lower() if isinstance(value, bool) else str(value))

    return _BLANK.sub(fill, text)


def _hits_in(answer: Fetched, pick: str, by_line: bool) -> Found:
    try:
        whole = answer.json("")
    except Unreadable:  # plain text is an answer too, unless it is JSON that was cut short
        if pick or (by_line and answer.text.startswith(("{", "[{"))):
            raise
        lines = [line for line in answer.text.splitlines() if line.strip()]
        whole = lines if by_line else answer.text
    value = picked(whole, pick, answer.origin)
    if not pick and isinstance(value, dict):
        value = next((value[key] for key in _LIST_KEYS if isinstance(value.get(key), list)), value)
    items = value if isinstance(value, list) else [value]
    records = dig(whole, "records")
    return Found(
        hits=[Hit(_place(item), "\n".join(_leaves(item))) for item in items if item != ""],
        ranked=isinstance(value, list),
        records=records if type(records) is int else None,
        command=answer.command,
    )


def _place(item: Any) -> str:
    keys = item.keys() if isinstance(item, dict) else ()
    return next((str(item[key]) for key in _PLACE_KEYS if key in keys), "")


def _leaves(value: Any) -> Iterator[str]:
    """Scores are left out: a code such as 4711 would match in 0.84711."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    elif isinstance(value, str | int):
        yield str(value)


def rank_of(wanted: str, texts: list[str]) -> int:
    """From 1; 0 if no hit holds it."""
    phrase = Phrase(wanted)
    return next((rank for rank, text in enumerate(texts, 1) if phrase.first(text, EXACT)), 0)
