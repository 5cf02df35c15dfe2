"""Decides whether a fix may run, and starts it in a process that outlives its caller."""

import asyncio
import socket
import subprocess
import sys
from collections.abc import AsyncIterator

from msgspec.structs import replace

from notgreen.engine.fixing import audit
from notgreen.engine.fixing.config_first import checked_first
from notgreen.engine.fixing.memories import save_offer
from notgreen.engine.fixing.placeholders import Placeholders
from notgreen.engine.fixing.previewing import preview_offer
from notgreen.engine.fixing.runner import Request
from notgreen.engine.monitor import Monitor
from notgreen.engine.workers.wire import frame, receive
from notgreen.model.answers import SAVE, memory_row
from notgreen.model.errors import Absent, Unreadable
from notgreen.model.findings import Finding, instant
from notgreen.model.fixes import Attempt, Options, Preview, Refused
from notgreen.readings.calls import Call, call
from notgreen.readings.scope import Scope

_PREVIEW_DEADLINE = 90.0
"""A preview may ask a runtime's own CLI, which is slow to start on a busy box."""


class Gate:
    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self._placeholders = Placeholders(monitor.redactor)

    async def preview(self, finding: Finding, fix: str, options: Options) -> Preview:
        _, offer, scope = await self._admit(finding, fix, options)
        if options.content and not self._placeholders.knows(options.content):
            await self.preview(finding, fix, replace(options, content=None))
        asking = call(preview_offer, offer, self._uncovered(options))
        try:
            preview: Preview = await self._monitor.workers.ask(
                asking, scope, _PREVIEW_DEADLINE, redact=False
            )
        except (Unreadable, Absent) as error:
            raise Refused(str(error)) from None
        shown = self._monitor.redactor.clean(preview)
        if shown.editor and preview.editor:
            shown.editor.text = self._placeholders.cover(preview.editor.text)
        return shown

    async def run(
        self, finding: Finding, fix: str, options: Options, previewed: Preview
    ) -> AsyncIterator[Attempt]:
        monitor = self._monitor
        try:
            current, offer, scope = await self._admit(finding, fix, options)
            options = self._uncovered(options)
        except Refused as error:
            store, user = monitor.history.store, monitor.plan.scope.user
            yield await audit.refused(store, user, finding.id, fix, error)
            return
        attempt = audit.new_attempt(scope.user, finding.id, fix)
        attempt.at, attempt.target = instant(monitor.now()), previewed.target
        request = Request(
            attempt=attempt,
            plan=replace(monitor.plan, panes=(finding.pane,)),
            scope=replace(scope, deep=False),
            offer=offer,
            options=options,
            before=current,
            lock=previewed.lock,
            fingerprint=previewed.fingerprint,
            secrets=monitor.redactor.secrets,
        )
        async for attempt in _follow(request):
            if attempt.result:
                monitor.tree.refresh(deep=False, pane=finding.pane)
            yield attempt

    async def _admit(
        self, finding: Finding, fix: str, options: Options
    ) -> tuple[Finding, Call, Scope]:
        plan = self._monitor.plan
        if plan.scope.read_only:
            raise Refused("notgreen is read-only here, so it runs no fixes.")
        if not plan.scope.live and not plan.demo:
            raise Refused("With --now notgreen only judges saved files, and runs no fixes.")
        if fix == SAVE:
            return memory_row(finding.id), *await save_offer(
                plan, self._monitor.workers, finding.id
            )
        current = next((row for row in self._monitor.report.findings if row.id == finding.id), None)
        origin = self._monitor.origin(current) if current else None
        if current is None or origin is None:
            raise Refused(f"{finding.subject} is gone or cannot be read, so it has no fix now.")
        reading, scope = origin
        if fix in reading.refusals:
            raise Refused(*reading.refusals[fix])
        if fix not in (reading.offers if options.undo else current.fixes):
            others = f" Try {' or '.join(current.fixes)}." if current.fixes else ""
            reason = f"{current.subject} is {current.state}, and {fix} does not apply.{others}"
            raise Refused(reason, current.evidence.snippet)
        offer = reading.offers[fix]
        if fix == "restart":
            offer = checked_first(offer, reading, self._monitor.tree.active())
        return current, offer, scope

    def _uncovered(self, options: Options) -> Options:
        if options.content is None:
            return options
        return replace(options, content=self._placeholders.uncover(options.content))


async def _follow(request: Request) -> AsyncIterator[Attempt]:
    ours, theirs = socket.socketpair()
    with theirs:
        runner = subprocess.Popen(
            [sys.executable, "-P", "-c", "from notgreen.engine.fixing.runner import main; main()"],
            stdin=theirs.fileno(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            start_new_session=True,
        )
    reader, writer = await asyncio.open_connection(sock=ours)
    attempt = request.attempt
    try:
        writer.write(frame(request))
        while not attempt.result:
            attempt = await receive(reader) or replace(attempt, result=audit.interrupted([]))
            yield attempt
    finally:
        writer.close()
        asyncio.get_running_loop().call_later(2, runner.poll)
