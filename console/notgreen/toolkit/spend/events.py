"""Takes times, counts and errors out of transcript events, whatever they hold instead."""

import json
import re
from collections.abc import Iterable
from datetime import datetime
from typing import Any

import msgspec

from notgreen.access import tracking
from notgreen.access.shapes import dig
from notgreen.model.errors import Unreadable
from notgreen.text.redaction import Redactor
from notgreen.text.wording import one_line

Event = dict[str, Any]

_JSON_MESSAGE = re.compile(r'"message"\s*:\s*"((?:[^"\\]|\\.)*)"')
_QUOTATION = re.compile(r"""(?<!\w)(["'`]).*?(?:\1(?!\w)|$)|[{\[]["'{].*""")


def event_in(line: bytes) -> Event | None:
    """None for a torn line."""
    try:
        event = msgspec.json.decode(line)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        try:  # half a surrogate pair needs the slower parser
            event = json.loads(line.decode("utf-8", "replace"))
        except (ValueError, RecursionError):
            return None
    return event if isinstance(event, dict) else None


def written_at(event: Event | None) -> float | None:
    try:
        return datetime.fromisoformat(str((event or {}).get("timestamp"))).timestamp()
    except (ValueError, OverflowError):
        return None


def amount(value: object) -> float:
    """Zero for anything but a believable number."""
    return value if isinstance(value, int | float) and 0 < value < 1e15 else 0


def usage_in(event: Event, *known_keys: str) -> object:
    """A message's counts of tokens. Under other names they must not pass for zero."""
    usage = dig(event, "message", "usage")
    if usage and all(dig(usage, key) is None for key in known_keys):
        raise Unreadable(f"unknown format: a transcript's usage has no {known_keys[0]}")
    return usage


def name_in(value: object) -> str:
    """An identifier that is safe to store."""
    return value[:200].encode("utf-8", "replace").decode() if isinstance(value, str) else ""


def short_error(text: str, secrets: Iterable[str]) -> str:
    """Without secrets, and without quotations: a server may quote the prompt that it rejects."""
    text = Redactor([*secrets, *tracking.secrets]).text(text[:4000])
    if inner := _JSON_MESSAGE.search(text):
        text = text[: inner.start()].partition("{")[0] + inner[1].replace('\\"', '"')
    # One quoted word is a name, such as a model's.
    text = _QUOTATION.sub(
        lambda q: "…" if " " in q[0] or not q[1] else q[0], " ".join(text.split())
    )
    return name_in(one_line(text, 160))
