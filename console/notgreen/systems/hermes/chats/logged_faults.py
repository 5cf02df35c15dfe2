"""Follows what the logs say of each platform. The state file stays "connected" through a revoked
token, a second poller and polling that hangs."""

import re

from msgspec import Struct
from msgspec.structs import replace

from notgreen.readings.chats import Fault, FaultKind
from notgreen.readings.scope import Scope
from notgreen.systems.hermes.install import Install
from notgreen.systems.hermes.log import read_log
from notgreen.toolkit.chats import continued, kind_of_error, safe_error
from notgreen.toolkit.logs import Entry

_WORDS = (
    "connect", "olling", "inbound message: ", "adapter error", "No adapter", "sync error",
    "auth error", "fetch error", "Connection failed",
)  # fmt: skip
_WORKING = re.compile(r"✓ (\w+) (?:re)?connected|inbound message: platform=(\w+)")
_FAILED = re.compile(r"✗ (\w+) failed to connect|Fatal (\w+) adapter error")
_MISSING = re.compile(r"No adapter (?:available )?for '?(\w+)")
_ADAPTER = re.compile(r"hermes_plugins\.(\w+)_platform\.|(?:gateway|plugins)\.platforms\.(\w+)")
_CANNOT_START = re.compile(r"(?i)failed to connect|connection failed")
_GIVES_UP = "— stopping"
_TRIES_AGAIN = re.compile(r"reconnecting|forcing reconnect|sync error|IMAP fetch error")
_IS_BACK = re.compile(r"(?:SSE:|WebSocket) connected")
_TELEGRAM: dict[str, tuple[FaultKind, float]] = {
    "Invalid token. Aborting": ("refused", 0),
    "polling conflict (": ("conflict", 0),
    "polling heartbeat: ": ("stalled", 90),
    "network error (attempt": ("retrying", 60),
}
"""With how long Hermes takes to look again, beyond any wait that the line announces."""
_WAIT = re.compile(r"(?:Waiting|reconnecting in|retrying in) (\d+)s")
_LINES_KEPT = 6


class Record(Struct, kw_only=True):
    fault: Fault | None = None
    failed_at: float = 0.0
    lines: list[str] = []


class Known(Struct, kw_only=True):
    read_until: float = 0.0
    records: dict[str, Record] = {}

    def record(self, platform: str) -> Record:
        return self.records.setdefault(platform, Record())


def follow_log(scope: Scope, install: Install, known: Known) -> None:
    since, calm_for = known.read_until + 1e-4, scope.config.chats.calm_for
    entries = {
        (entry.at, entry.message): entry
        for name in ("errors", "agent")
        for entry in read_log(scope, install, name, since=since, containing=_WORDS)
    }
    for _, entry in sorted(entries.items()):
        known.read_until = entry.at
        if entry.subsystem == "gateway.run":
            if " (profile: " not in entry.message:
                _note_gateway(known, entry)
        elif "telegram" in entry.subsystem:
            if entry.is_trouble:
                _note_polling(known.record("telegram"), entry, calm_for)
        elif adapter := _ADAPTER.match(entry.subsystem):
            _note_adapter(known.record(adapter[1] or adapter[2]), entry, calm_for)


def _note_gateway(known: Known, entry: Entry) -> None:
    if working := _WORKING.match(entry.message):
        record = known.record(working[1] or working[2])
        # Two pollers take turns, so a message that arrives does not end that.
        if working[1] or (record.fault and record.fault.kind != "conflict"):
            record.fault, record.lines = None, []
    elif failed := _FAILED.match(entry.message):
        record = known.record(failed[1] or failed[2])
        is_same = record.fault and record.fault.kind != "not-running"
        _keep(record, entry, record.fault if is_same else Fault(kind="retrying", since=entry.at))
    elif missing := _MISSING.match(entry.message):
        error = "Hermes could not load its adapter: a package or a setting is missing"
        fault = Fault(kind="not-running", since=entry.at, error=error, gave_up=True)
        _keep(known.record(missing[1]), entry, fault)


def _note_adapter(record: Record, entry: Entry, calm_for: float) -> None:
    """Most adapters reconnect by themselves, or give up, without telling the gateway."""
    earlier, words = record.fault, entry.message
    if not entry.is_trouble:
        if _IS_BACK.search(words):
            record.fault, record.lines = None, []
        return
    fault = Fault(kind="retrying", since=entry.at, error=safe_error(words), seen_at=entry.at)
    if _TRIES_AGAIN.search(words):  # and may recover in silence, so no refusal is held against it
        if earlier and earlier.kind != "refused" and entry.at > earlier.calm_at:
            earlier = None
    elif _GIVES_UP in words or _CANNOT_START.search(words):
        fault.gave_up = _GIVES_UP in words
        fault.kind = "refused" if kind_of_error(words) == "refused" else "retrying"
    else:
        return
    fault.calm_at = entry.at + _announced_wait(entry) + calm_for
    _keep(record, entry, continued(earlier, fault))


def _announced_wait(entry: Entry) -> float:
    return float(match[1]) if (match := _WAIT.search(entry.message)) else 0.0


def _note_polling(record: Record, entry: Entry, calm_for: float) -> None:
    kind, period = next(
        (each for key, each in _TELEGRAM.items() if key in entry.message), (None, 0)
    )
    if not kind:
        return
    earlier = record.fault
    if earlier and earlier.kind != "refused" and entry.at > earlier.calm_at:
        earlier = None
    if earlier and kind == "retrying":
        if earlier.kind == "stalled":  # reconnecting is how Hermes treats that
            kind, period = "stalled", 90
        elif earlier.kind == "retrying" and "(attempt 1/" in entry.message:
            earlier = None  # it counts from one again after a poll that worked
    words = entry.message.partition("Error: ")[2] or entry.message.removeprefix("[Telegram] ")
    fault = Fault(kind=kind, since=entry.at, error=safe_error(words))
    # A stall goes on until the waiting message arrives, which is logged.
    fault.seen_at = None if kind == "stalled" else entry.at
    fault.calm_at = entry.at + _announced_wait(entry) + period + calm_for
    fault.times += earlier.times if earlier and earlier.kind == kind else 0
    _keep(record, entry, continued(earlier, fault))


def _keep(record: Record, entry: Entry, fault: Fault | None) -> None:
    line = str(replace(entry, message=safe_error(entry.message)))
    record.fault, record.failed_at = fault, entry.at
    record.lines = [*record.lines, line][-_LINES_KEPT:]
