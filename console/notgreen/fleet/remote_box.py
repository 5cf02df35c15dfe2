"""A box behind SSH."""

import asyncio
import shlex
import time
from collections.abc import AsyncIterator, Callable, Sequence
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from notgreen.config.hosts import Host
from notgreen.engine.reporting import aged
from notgreen.fleet import tolerant
from notgreen.fleet.link import Link, Lost, ssh_command
from notgreen.fleet.protocol import OPS, Hello, Message, Pulse, Request, Update, applied
from notgreen.model.agents import Agent
from notgreen.model.answers import Answer, WhyReply
from notgreen.model.errors import Unreadable
from notgreen.model.events import Events
from notgreen.model.evidence import Evidence
from notgreen.model.findings import Finding, Report, Source, instant
from notgreen.model.fixes import Attempt, Options, Preview, Refused, Result
from notgreen.model.ids import LINK
from notgreen.model.pages import SEARCH, Holder, Page
from notgreen.model.panes import PANES, spec_of
from notgreen.readings.base import Reading
from notgreen.text.redaction import Redactor

T = TypeVar("T")

_FIRST_PAUSE = 1.0
_LONGEST_PAUSE = 30.0


class RemoteBox:
    """Implements `Box`."""

    def __init__(self, host: Host, read_only: bool, flags: Sequence[str] = ()) -> None:
        self._host = host
        self._held_read_only = self.read_only = read_only or host.read_only
        self._link = Link(host, [*flags, *(["--read-only"] if self.read_only else [])])
        self._redactor = Redactor()
        self._rows: list[Finding] | None = None
        """None until the present connection has brought a report."""
        self._gaps: list[str] = []
        self._version = ""
        self._ops = OPS
        self._stale = False
        self.alive_at = 0.0
        self._last = Report(host=host.name, at=instant(time.time()), verdict="unknown")
        self.report = replace(self._last, reading=list(PANES))

    async def run(self, on_report: Callable[[Report], None]) -> None:
        pause = _FIRST_PAUSE
        while True:
            try:
                async for message in self._link.messages():
                    if self._take(message):
                        pause = _FIRST_PAUSE
                        on_report(self.report)
            except Lost as lost:
                self._compose(lost)
                on_report(self.report)
            await asyncio.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)

    def _take(self, message: Message) -> bool:
        """Returns whether the report has changed."""
        if isinstance(message, Hello):
            self.read_only = self._held_read_only or message.read_only
            self._version, self._rows = self._redactor.text(message.version), None
            titles = ", ".join(spec_of(pane).title for pane in PANES if pane not in message.panes)
            self._gaps = [f"{titles} (its notgreen is too old; update it there)"] if titles else []
            self._ops = message.ops
            return False
        was_stale = self._stale
        if isinstance(message, Update):
            self._last = applied(self._rows or [], self._redactor.clean(message))
            self._rows = self._last.findings
        elif isinstance(message, Pulse):
            self._stale = message.stale
            if self._rows is None and not self._stale:
                return False  # what we hold is from before the link was lost
        if not self._stale:
            self.alive_at = time.time()
        if isinstance(message, Pulse) and was_stale == self._stale:
            return False
        stalled = Lost("It is connected, but has stopped reading.", "Log in and look at that box.")
        self._compose(stalled if self._stale else None)
        return True

    def _compose(self, lost: Lost | None) -> None:
        last = self._last
        rows, agents = last.findings, last.agents
        if lost is None and not rows and not last.reading:
            lost = Lost("Nothing to watch was found there.", "Log in as the agents' user.")
        if lost:
            row = self._redactor.clean(self._lost_row(lost))
            rows = [row, *(replace(aged(old, row.id, self.alive_at), fixes=[]) for old in rows)]
            agents = [_out_of_sight(agent, row) for agent in agents]
        elif self.read_only:
            rows = [replace(row, fixes=[]) if row.fixes else row for row in rows]
        mode = ", read-only" if self.read_only else ""
        link = Source(
            name=LINK,
            state="unreadable" if lost else "read",
            examined=0 if lost else len(rows),
            detail=rows[0].really if lost else f"notgreen {self._version}{mode}",
        )
        reading = [] if lost else last.reading
        self.report = replace(
            last,
            findings=rows,
            agents=agents,
            sources=[link, *last.sources],
            reading=reading,
            not_watched=[*last.not_watched, *self._gaps],
        )

    def _lost_row(self, lost: Lost) -> Finding:
        command = shlex.join(ssh_command(self._host, "--version"))
        return Reading(pane="units", system="notgreen", owner="", subject="connection").finding(
            "unknown",
            says="",
            really=str(lost),
            facts={"source_state": "unreadable"},
            evidence=Evidence(remedy=lost.remedy, command=command),
        )

    def refresh(self, deep: bool = False) -> None:
        if deep:
            self._require_writable()
        self._link.tell(Request(op="refresh", deep=deep))

    async def logs(self, finding: Finding) -> list[str]:
        try:
            return await self._one(Request(op="logs", finding=finding.id), list[str])
        except Refused as error:
            raise Unreadable(error.reason) from None

    async def page(self, holder: Holder, kind: str, question: str = "") -> Page:
        try:
            if kind == SEARCH:
                self._require_writable()
            request = Request(op="page", finding=holder.id, kind=kind, text=question)
            return await self._one(request, Page)
        except Refused as error:
            raise Unreadable(error.reason) from None

    async def preview(self, finding: Finding, fix: str, options: Options) -> Preview:
        self._require_writable()
        request = Request(op="preview", finding=finding.id, fix=fix, options=options)
        return await self._one(request, Preview)

    async def fix(
        self, finding: Finding, fix: str, options: Options, previewed: Preview
    ) -> AsyncIterator[Attempt]:
        request = Request(
            op="fix", finding=finding.id, fix=fix, options=options, previewed=previewed
        )
        at = instant(time.time())
        attempt = Attempt(id=f"{at}-{finding.id}", at=at, user="", finding=finding.id, fix=fix)
        try:
            self._require_writable()
            async for attempt in self._values(request, Attempt):
                yield attempt
        except Refused as error:
            result = Result(effect="refused", summary=error.reason, command=error.command)
            yield replace(attempt, result=result)
        except Lost as lost:
            summary = f"{lost}. The fix goes on there; the audit log will have its result"
            yield replace(
                attempt, result=attempt.result or Result(effect="failed", summary=summary)
            )

    async def audit(self) -> list[Attempt]:
        try:
            return await self._one(Request(op="audit"), list[Attempt])
        except Refused:
            return []

    async def events(self, since: float) -> Events:
        try:
            return await self._one(Request(op="events", since=since), Events)
        except Refused as error:
            return Events(missing=[error.reason])

    async def acknowledge(self, finding: Finding, reason: str, seconds: float) -> None:
        self._require_writable()
        request = Request(op="acknowledge", finding=finding.id, text=reason, seconds=seconds)
        await self._all(request, object)

    async def ignore(self, finding: Finding, reason: str) -> None:
        self._require_writable()
        await self._all(Request(op="ignore", finding=finding.id, text=reason), object)

    async def why(self, text: str) -> AsyncIterator[WhyReply]:
        try:
            async for reply in self._values(Request(op="why", text=text), WhyReply):
                if self.read_only:
                    reply.answers = [replace(one, save_to="") for one in reply.answers]
                yield reply
        except (Refused, Lost) as error:
            answer = Answer(owner="", diagnosis="unknown", advice=f"Not searched: {error}.")
            yield WhyReply(text=text, answers=[answer], done=True)

    def _require_writable(self) -> None:
        if self.read_only:
            raise Refused(f"{self._host.name} is read-only")

    async def _values(self, request: Request, kind: type[T]) -> AsyncIterator[T]:
        if request.op not in self._ops:
            raise Refused(f"Its notgreen ({self._version}) is too old for this. Update it there.")
        try:
            async for raw in self._link.ask(request):
                value: T = tolerant.decode(raw, kind)
                cleaned = self._redactor.clean(value)
                if isinstance(value, Preview) and isinstance(cleaned, Preview):
                    cleaned.editor = value.editor  # it is saved back, so it must stay exact
                yield cleaned
        except Refused as error:
            raise Refused(*self._redactor.clean(error.args)) from None
        except msgspec.DecodeError as error:
            raise Lost(f"unreadable reply: {error}") from None

    async def _all(self, request: Request, kind: type[T]) -> list[T]:
        try:
            return [value async for value in self._values(request, kind)]
        except Lost as lost:
            raise Refused(str(lost)) from None

    async def _one(self, request: Request, kind: type[T]) -> T:
        return (await self._all(request, kind))[0]


def _out_of_sight(agent: Agent, connection: Finding) -> Agent:
    return replace(
        agent,
        state="unknown",
        verdict="unknown",
        really=f"Its host cannot be read: {connection.really}",
        cause=connection.id,
        channels=[replace(one, state="unknown", verdict="unknown") for one in agent.channels],
    )
