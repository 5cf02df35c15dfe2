"""What a channel is sent. Field names are the JSON contract."""

import secrets
from datetime import datetime

from msgspec import Struct

from notgreen.model.findings import instant
from notgreen.text.wording import count, one_line
from notgreen.watch.alarms import GONE, Item, Kind

_MOST_WRITTEN_OUT = 12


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


def compose(kind: Kind, items: list[Item], host: str, now: float) -> Message:
    lines = [line for item in items[:_MOST_WRITTEN_OUT] for line in _lines(kind, item)]
    if rest := items[_MOST_WRITTEN_OUT:]:
        lines.append(f"and {len(rest):,} more")
    return Message(
        id=secrets.token_hex(8),
        kind=kind,
        host=host,
        at=instant(now),
        title=f"{host}: {_headline(kind, items)}",
        body="\n".join(lines) or "Alerts from notgreen arrive here.",
        findings=items,
    )


def _headline(kind: Kind, items: list[Item]) -> str:
    if kind == "test":
        return "a test from notgreen"
    name = one_line(items[0].subject, 80) if len(items) == 1 else ""
    if kind == "recovery":
        if any(item.state == GONE for item in items):
            return f"{name} is gone" if name else f"{count(len(items), 'alarm')} ended"
        return f"{name or count(len(items), 'alarm')} recovered"
    still = "still " if kind == "reminder" else ""
    if name:
        return f"{items[0].verdict.upper()} {name} is {still}{items[0].state}"
    return f"{items[0].verdict.upper()}, {still}{count(len(items), 'alarm')}"


def _lines(kind: Kind, item: Item) -> list[str]:
    name = one_line(f"{item.subject} ({' '.join(filter(None, (item.system, item.owner)))})")
    if kind == "recovery":
        return [f"{'GONE' if item.state == GONE else 'RECOVERED'} {name}: {one_line(item.really)}"]
    says = f"says {item.says}; really " if item.says else ""
    details = [says + item.really, item.causes and f"causes: {', '.join(item.causes)}", item.remedy]
    head = f"{item.verdict.upper()} {item.state}: {name}"
    return [head, *(f"  {one_line(text)}" for text in details if text)]
