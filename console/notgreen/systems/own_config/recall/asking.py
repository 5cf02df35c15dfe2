"""Puts a canary's question through the real path, and looks for the answer among the hits."""

import importlib
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from notgreen.access import tracking
from notgreen.config.measuring import Fetch
from notgreen.config.recall import ASK, Canary
from notgreen.model.errors import Absent, Unreadable
from notgreen.model.fixes import Refused
from notgreen.readings.recall import Answer
from notgreen.readings.scope import Scope
from notgreen.systems.own_config.measuring.fetching import Failed, Fetched, fetch
from notgreen.text.wording import one_line
from notgreen.toolkit.recall.searching import Found, Hit
from notgreen.toolkit.why.phrases import EXACT, Phrase

_MOST_HITS_KEPT = 100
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
    ranks = {text: _rank(text, texts) for text in canary.expected}
    missing = [text for text, rank in ranks.items() if not rank]
    return Answer(
        at=time.time(),
        hits=[one_line(hit.place, 120) for hit in found.hits[:_MOST_HITS_KEPT]],
        rank=max(ranks.values()) if found.ranked and not missing else None,
        missing=missing,
        forbidden=[text for text in canary.forbidden if _rank(text, texts)],
        failure=found.failure,
        command=found.command,
    )


def _search(scope: Scope, canary: Canary) -> Found:
    if canary.via:
        module = f"notgreen.systems.{canary.via.replace('-', '_')}.recall.search"
        found: Found = importlib.import_module(module).search(scope, canary)
        return found
    request = Fetch(
        url=canary.url.replace(ASK, quote(canary.ask, safe="")),
        body=_filled(canary.body, canary.ask),
        headers=canary.headers,
        command=tuple(word.replace(ASK, canary.ask) for word in canary.command),
    )
    return _hits_in(fetch(scope, request, canary.timeout), canary.pick)


def _filled(value: Any, question: str) -> Any:
    if isinstance(value, dict):
        return {key: _filled(item, question) for key, item in value.items()}
    if isinstance(value, list):
        return [_filled(item, question) for item in value]
    return value.replace(ASK, question) if isinstance(value, str) else value


def _hits_in(answer: Fetched, pick: str) -> Found:
    value: Any = answer.text
    if pick:
        value = answer.json(pick)
    else:
        with suppress(Unreadable):  # plain text is an answer too
            value = answer.json("")
        if isinstance(value, dict):
            lists = (value[key] for key in _LIST_KEYS if isinstance(value.get(key), list))
            value = next(lists, value)
    items = value if isinstance(value, list) else [value]
    hits = [Hit(_place(item), "\n".join(_leaves(item))) for item in items if item != ""]
    return Found(hits=hits, ranked=isinstance(value, list), command=answer.command)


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


def _rank(wanted: str, texts: list[str]) -> int:
    """From 1; 0 if no hit holds it."""
    phrase = Phrase(wanted)
    return next((rank for rank, text in enumerate(texts, 1) if phrase.first(text, EXACT)), 0)
