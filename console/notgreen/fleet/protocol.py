"""What passes over SSH: one JSON object a line. Fields may be added; anything else is a new
`PROTOCOL`."""

from typing import Literal, get_args

import msgspec
from msgspec import Raw, Struct

from notgreen.model.findings import Finding, Report
from notgreen.model.fixes import Options, Preview

PROTOCOL = 1
LONGEST_LINE = 256_000_000

_FirstOp = Literal["refresh", "logs", "preview", "fix", "audit", "acknowledge", "why", "cancel"]
Op = Literal[_FirstOp, "events"]
OPS: tuple[str, ...] = get_args(Op)


class Hello(Struct, tag="hello"):
    protocol: int
    version: str
    read_only: bool = False
    ops: tuple[str, ...] = get_args(_FirstOp)
    """The requests that it knows. It would never answer another."""


class Update(Struct, tag="update", kw_only=True):
    """The report, with only those findings that differ from the last one's."""

    report: Report
    gone: list[str] = []


class Pulse(Struct, tag="pulse"):
    stale: bool
    """Its reading has stopped, though the link is up."""


class Reply(Struct, tag="reply", kw_only=True):
    """One of a request's values, or its end."""

    id: int
    value: Raw = Raw(b"null")
    end: bool = False
    error: str = ""
    command: str = ""


class Request(Struct, kw_only=True, omit_defaults=True):
    id: int = 0
    op: Op
    finding: str = ""
    fix: str = ""
    options: Options = Options()
    previewed: Preview | None = None
    text: str = ""
    seconds: float = 0.0
    deep: bool = False
    since: float = 0.0


Message = Hello | Update | Pulse | Reply


def line(message: object) -> bytes:
    return msgspec.json.encode(message, enc_hook=str) + b"\n"


def applied(known: dict[str, Finding], update: Update) -> dict[str, Finding]:
    gone = set(update.gone)
    kept = {name: row for name, row in known.items() if name not in gone}
    return kept | {row.id: row for row in update.report.findings}
