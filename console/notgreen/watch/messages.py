"""What a channel is sent. Field names are the JSON contract."""

import html
import secrets
from datetime import datetime

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from notgreen.model.findings import instant
from notgreen.watch.items import Item, Kind
from notgreen.watch.sentences import headline, in_brief, in_full

LONGEST_TEXT = 1900
"""Of a title and its body. Discord takes 2,000 characters, and Telegram 4,096."""
_MOST_WRITTEN_OUT = 12
_MOST_FINDINGS = 30


class Message(Struct, kw_only=True):
    schema: int = 1
    id: str
    """The same on every retry."""
    kind: Kind
    host: str
    at: datetime
    title: str
    body: str
    findings: list[Item]

    @property
    def text(self) -> str:
        return f"{self.title}\n\n{self.body}"

    @property
    def ids(self) -> set[str]:
        return {item.id for item in self.findings}

    @property
    def fits(self) -> bool:
        return _length(self.text) <= LONGEST_TEXT


def compose(
    kind: Kind, items: list[Item], host: str, now: float, written_out: int = _MOST_WRITTEN_OUT
) -> Message:
    """The first `written_out` findings get a paragraph each, and the rest a line."""
    paragraphs = [in_full(kind, item) for item in items[:written_out]]
    paragraphs.append("\n".join(in_brief(kind, item) for item in items[written_out:]))
    return Message(
        id=secrets.token_hex(8),
        kind=kind,
        host=host,
        at=instant(now),
        title=f"{host}: {headline(kind, items)}",
        body="\n\n".join(filter(None, paragraphs)) or "Alerts from notgreen arrive here.",
        findings=items,
    )


def compose_all(kind: Kind, items: list[Item], host: str, now: float) -> list[Message]:
    """As few messages as a chat service will take. Every finding is named in one of them."""
    messages, start = [], 0
    while start < len(items):
        written_out = max(_MOST_WRITTEN_OUT - start, 0)
        message = compose(kind, items[start : start + 1], host, now, written_out)
        for end in range(start + 2, min(start + _MOST_FINDINGS, len(items)) + 1):
            longer = compose(kind, items[start:end], host, now, written_out)
            if not longer.fits:
                break
            message = longer
        while not message.fits and len(message.body) > 50:
            message.body = message.body[:-50] + "…"
        messages.append(message)
        start += len(message.findings)
    return messages


def without(message: Message, ids: set[str]) -> list[Message]:
    """What is left of it, if anything."""
    if not message.ids & ids:
        return [message]
    return _again(message, [item for item in message.findings if item.id not in ids])


def split_at(message: Message, place: int) -> list[Message]:
    return _again(message, message.findings[:place]) + _again(message, message.findings[place:])


def smaller(message: Message) -> list[Message]:
    """The same news for a receiver that refused it: in halves, or bare. Empty if it is bare."""
    items = message.findings
    if half := len(items) // 2:
        return split_at(message, half)
    bare = [replace(item, remedy="", error="", snippet="", causes=[]) for item in items]
    bare = [replace(item, really=item.really[:100], took_down="") for item in bare]
    brief = compose(message.kind, bare, message.host, message.at.timestamp(), written_out=0)
    return [] if brief.body == message.body else [brief]


def for_a_webhook(message: Message) -> dict[str, object]:
    """With the keys that Slack and Discord read. A name such as @everyone calls nobody."""
    return {
        **msgspec.to_builtins(message),
        "text": html.escape(message.text, quote=False),
        "content": message.text,
        "allowed_mentions": {"parse": []},
    }


def _again(message: Message, items: list[Item]) -> list[Message]:
    return compose_all(message.kind, items, message.host, message.at.timestamp())


def _length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2
