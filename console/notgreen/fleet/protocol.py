"""What passes over SSH: one JSON object a line. Fields may be added; anything else is a new
`PROTOCOL`.

A host cannot tell how old its console is. So what it sends suits the first release, and whatever
had to be changed for that is also sent as it really is, in a field that the first release ignores.
"""

from typing import Literal, TypeVar, get_args

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from notgreen.fleet import first_release
from notgreen.model.findings import Finding, Report
from notgreen.model.fixes import Options, Preview

T = TypeVar("T")

PROTOCOL = 1
LONGEST_LINE = 256_000_000

_FirstOp = Literal["refresh", "logs", "preview", "fix", "audit", "acknowledge", "why", "cancel"]
Op = Literal[_FirstOp, "events", "ignore", "page"]
OPS: tuple[str, ...] = get_args(Op)


class Hello(Struct, tag="hello"):
    protocol: int
    version: str
    read_only: bool = False
    ops: tuple[str, ...] = get_args(_FirstOp)
    """The requests that it knows. It would never answer another."""
    panes: tuple[str, ...] = first_release.PANES
    """The panes that it knows."""


class Update(Struct, tag="update", kw_only=True):
    """The report, with only those findings that differ from the last one's."""

    report: Report
    gone: list[str] = []
    exact: Report | None = None
    """Its `reading`, and the findings and sources that `report` holds in an older form."""


class Pulse(Struct, tag="pulse"):
    stale: bool
    """Its reading has stopped, though the link is up."""


class Reply(Struct, tag="reply", kw_only=True):
    """One of a request's values, or its end."""

    id: int
    value: Raw = Raw(b"null")
    exact: Raw = Raw(b"null")
    """The value, if `value` holds it in an older form."""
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
    kind: str = ""


Message = Hello | Update | Pulse | Reply


def line(message: object) -> bytes:
    return msgspec.json.encode(message, enc_hook=str) + b"\n"


def update_of(report: Report, gone: list[str]) -> Update:
    older = replace(
        report,
        findings=[first_release.finding(row) for row in report.findings],
        sources=[first_release.source(source) for source in report.sources],
        reading=first_release.panes(report.reading),
    )
    exact = Report(
        host=report.host,
        at=report.at,
        verdict=report.verdict,
        findings=_changed(report.findings, older.findings),
        sources=_changed(report.sources, older.sources),
        reading=report.reading,
    )
    return Update(report=older, gone=gone, exact=exact)


def _changed(exact: list[T], older: list[T]) -> list[T]:
    return [one for one, old in zip(exact, older, strict=True) if one != old]


def applied(known: list[Finding], update: Update) -> Report:
    """The host's whole report, from the findings of its last one."""
    report, exact = update.report, update.exact or update.report
    gone = set(update.gone)
    kept = (row for row in known if row.id not in gone)
    rows = {row.id: row for row in (*kept, *report.findings, *exact.findings)}
    sources = {source.name: source for source in exact.sources}
    return replace(
        report,
        findings=list(rows.values()),
        sources=[sources.get(source.name, source) for source in report.sources],
        reading=exact.reading,
    )


def reply_of(request: Request, value: object) -> Reply:
    older = first_release.reply(value)
    exact = None if older == value else value
    return Reply(id=request.id, value=Raw(line(older).rstrip()), exact=Raw(line(exact).rstrip()))


def value_of(reply: Reply) -> Raw:
    return reply.value if reply.exact == Raw(b"null") else reply.exact
