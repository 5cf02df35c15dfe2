"""Follows what the log says of each account. A refusal is logged once, and a day later that line
is deleted, so what was seen is remembered."""

import re

from msgspec import Struct
from msgspec.structs import replace

from notgreen.readings.chats import Fault
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.install import Install
from notgreen.systems.openclaw.log import read_log
from notgreen.toolkit.chats import continued, kind_of_error, safe_error
from notgreen.toolkit.logs import Entry

_WORDS = ("] starting ", "channel exited", "auto-restart", "giving up", "ingress ", "conflict:")
_CHANNEL = re.compile(r"(?:gateway/)?channels/([\w-]+)")
_ABOUT_ACCOUNT = re.compile(r"\[([\w.@-]+)\] (.*)")
_STARTED = re.compile(r"starting .*provider")
_POLLING = re.compile(r"polling ingress started .*ingress-spool-([\w.@-]+)")
_RETRY_IN = re.compile(r"(?:restarting|attempt \d+/\d+) in ([\d.]+)s")
_STARTS_WITHIN = 60.0
_LINES_KEPT = 6


class Record(Struct, kw_only=True):
    """Of one account."""

    fault: Fault | None = None
    started_at: float = 0.0
    failed_at: float = 0.0
    lines: list[str] = []


class Clashes(Struct, kw_only=True):
    """Of one channel: the line about another poller names no account."""

    fault: Fault
    accounts: set[str] = set()
    lines: list[str] = []


class Known(Struct, kw_only=True):
    read_until: float = 0.0
    records: dict[str, Record] = {}
    clashes: dict[str, Clashes] = {}
    turned_away: tuple[str, float, str] | None = None
    """Which gateway would not be asked, when, and why."""

    def record(self, channel: str, account: str) -> Record:
        return self.records.setdefault(f"{channel}:{account}", Record())


def follow_log(scope: Scope, install: Install, known: Known) -> None:
    for entry in read_log(scope, install, since=known.read_until + 1e-4, containing=_WORDS):
        known.read_until = max(known.read_until, entry.at)
        # The command line copies old errors into the log, under another subsystem.
        if channel := _CHANNEL.fullmatch(entry.subsystem):
            _note_clash(known, channel[1], entry, scope.config.chats.calm_for)
            if about := _ABOUT_ACCOUNT.match(entry.message):
                _note(known.record(channel[1], about[1]), entry, about[2], scope)


def _note(record: Record, entry: Entry, words: str, scope: Scope) -> None:
    calm_at = entry.at + scope.config.chats.calm_for
    if _STARTED.match(words):
        record.started_at = entry.at
        return
    if words.startswith("channel exited"):
        error = safe_error(words.partition(": ")[2])
        fault = Fault(kind=kind_of_error(error), since=entry.at, error=error)
        earlier = record.fault if record.fault and entry.at <= record.fault.calm_at else None
        record.fault = replace(continued(earlier, fault), seen_at=entry.at, calm_at=calm_at)
        record.failed_at = entry.at
    elif record.fault and words.startswith(("auto-restart skipped", "giving up")):
        record.fault.gave_up = True
    elif record.fault and (retry := _RETRY_IN.search(words)):
        record.fault.calm_at = calm_at + float(retry[1])
    else:
        return
    record.lines = [*record.lines, _shown(entry)][-_LINES_KEPT:]


def _note_clash(known: Known, channel: str, entry: Entry, calm_for: float) -> None:
    spell = known.clashes.get(channel)
    if spell and entry.at > spell.fault.calm_at:
        spell = None
    if "getUpdates conflict" in entry.message and "channel exited" not in entry.message:
        error = safe_error(entry.message.partition("getUpdates conflict: ")[2])
        fault = Fault(kind="conflict", since=entry.at, error=error, times=0)
        spell = known.clashes[channel] = spell or Clashes(fault=fault)
        spell.fault.times += 1
        spell.fault.seen_at, spell.fault.calm_at = entry.at, entry.at + calm_for
        spell.lines = [*spell.lines, _shown(entry)][-_LINES_KEPT:]
    elif spell and "ingress failed" in entry.message and (wait := _RETRY_IN.search(entry.message)):
        spell.fault.calm_at = entry.at + float(wait[1]) + calm_for
    elif (
        spell
        and (polling := _POLLING.search(entry.message))
        and entry.at > known.record(channel, polling[1]).started_at + _STARTS_WITHIN
    ):
        spell.accounts.add(polling[1])  # the one that polls again is the one that was thrown off


def _shown(entry: Entry) -> str:
    return str(replace(entry, message=safe_error(entry.message)))
