"""The detached process that carries out one fix."""

import asyncio
import fcntl
import os
import shlex
import signal
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec import Struct

from notgreen.access import tracking
from notgreen.access.accounts import make_private_dir, open_private
from notgreen.engine.fixing import audit
from notgreen.engine.fixing.previewing import preview_fix
from notgreen.engine.monitor import Monitor
from notgreen.engine.plan import Plan
from notgreen.engine.workers.read_lock import runtime_dir
from notgreen.engine.workers.wire import frame, receive_one
from notgreen.engine.workers.worker import plain
from notgreen.model.findings import Finding
from notgreen.model.fixes import (
    WORSE,
    Attempt,
    Backup,
    Fix,
    FixFailed,
    Options,
    Refused,
    Result,
    described,
    made_worse,
)
from notgreen.readings.calls import Call
from notgreen.readings.scope import Account, Scope

_LOG_PROGRESS_SECONDS = 5.0


class Request(Struct, kw_only=True):
    attempt: Attempt
    plan: Plan
    scope: Scope
    offer: Call
    options: Options
    before: Finding
    lock: str
    fingerprint: str
    secrets: list[str]


class Runner:
    """Implements `Work`."""

    def __init__(self, request: Request, caller: socket.socket) -> None:
        self.before = request.before
        self._request = request
        self._attempt = request.attempt
        self._caller = caller
        self._backups: list[Backup] = []
        self._logged = 0.0
        self._last_seen: Finding | None = None
        self._monitor = Monitor(request.plan)
        self._monitor.redactor.learn(request.secrets)
        self._loop = asyncio.new_event_loop()

    def run(self) -> None:
        self._publish()
        try:
            with _alone_on(self._request.lock, self._request.scope.user):
                result = self._fix()
        except Refused as error:
            result = audit.refusal(error)
        except Exception as error:
            summary = str(error if isinstance(error, FixFailed) else plain(error))
            result = Result(effect="failed", summary=summary, before=described(self.before))
        result.backups += [backup for backup in self._backups if backup not in result.backups]
        if (after := self._last_seen) and _is_worse(after, self.before, result):
            again = shlex.join(["notgreen", "fix", after.id, "restart"]) * (
                "restart" in after.fixes
            )
            how = f"{after.subject} was {self.before.state}, and is now {after.state}"
            result = made_worse(result, f"{how}: {result.summary}", again)
        self._attempt.result, self._attempt.progress = result, ""
        self._publish()

    def _fix(self) -> Result:
        request = self._request
        fix: Fix = request.offer(request.scope)
        preview = preview_fix(fix, request.options)
        if (preview.fingerprint, preview.lock) != (request.fingerprint, request.lock):
            raise Refused(f"{preview.target} has changed since the preview, so nothing was done.")
        if preview.needs:
            raise Refused(preview.needs)
        return fix.run(request.options, self)

    def step(self, text: str) -> None:
        self._attempt.steps.append(text)
        self._attempt.progress = ""
        self._publish()

    def progress(self, text: str) -> None:
        if text != self._attempt.progress:
            self._attempt.progress = text
            self._publish(log=time.monotonic() - self._logged > _LOG_PROGRESS_SECONDS)

    def backup_dir(self) -> Path:
        scope = self._request.scope
        return make_private_dir(scope.state_dir / "backups" / self._attempt.id, scope.user)

    def backed_up(self, path: Path, restore: str) -> None:
        self._backups.append(Backup(str(path), restore))
        self._publish()

    def look(self) -> Finding | None:
        findings = self.look_around()
        # A row whose source has failed is not gone, and must not pass for fixed.
        hiding = (
            row
            for row in findings
            if "source_state" in row.facts and f"{self.before.source}/".startswith(f"{row.source}/")
        )
        self._last_seen = next((row for row in findings if row.id == self.before.id), None)
        return self._last_seen or next(hiding, None)

    def look_around(self) -> list[Finding]:
        return self._loop.run_until_complete(self._monitor.read_once()).findings

    def _publish(self, log: bool = True) -> None:
        redactor, store = self._monitor.redactor, self._monitor.history.store
        redactor.learn(tracking.secrets)
        attempt = redactor.clean(self._attempt)
        if log and store:
            self._logged = time.monotonic()
            backups = redactor.clean(self._backups)
            attempt = self._loop.run_until_complete(audit.record(store, attempt, backups))
            self._loop.run_until_complete(store.close())
        try:
            self._caller.sendall(frame(attempt))
        except OSError:  # it has quit, or stopped listening
            self._caller.close()


def _is_worse(after: Finding, before: Finding, result: Result) -> bool:
    """A row that could not be read is not known to be better or worse."""
    harm = {"warn": 1, "fail": 2}
    unsaid = result.effect in ("no effect", "failed") and not result.summary.startswith(WORSE)
    known = before.verdict != "unknown"
    return unsaid and known and harm.get(after.verdict, 0) > harm.get(before.verdict, 0)


@contextmanager
def _alone_on(target: str, user: Account) -> Iterator[None]:
    folder = runtime_dir(user)
    if folder is None:
        raise Refused("The fix needs a private folder under /tmp, and none could be made.")
    descriptor = open_private(folder / f"fix-{target}", os.O_RDWR, user)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Refused("Another fix is already working on this. Wait for it to end.") from None
        yield
    finally:
        os.close(descriptor)


def main() -> None:
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        # A handler rather than SIG_IGN, which a worker that the fix starts would inherit.
        signal.signal(number, lambda *_: None)
    caller = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    with suppress(EOFError):  # the caller died before it had asked
        request = receive_one(caller)
        caller.settimeout(1)
        Runner(request, caller).run()
