"""The context that claude-mem adds when a session starts, as Claude Code recorded it."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from notgreen.access import files, tracking
from notgreen.access.shapes import dig, section
from notgreen.model.errors import Unreadable
from notgreen.readings.budgets import StartUpContext
from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope
from notgreen.systems.claude_mem.install import SYSTEM, Install
from notgreen.systems.claude_mem.transcripts import latest_transcripts
from notgreen.toolkit.jobs.schedules import parse_time

_EVERY = 300.0
_RECENT = 7 * 86400
_FIRST_ROWS = 60
_LONGEST_LINE = 16_000_000
_WANTED = re.compile(rb'"type": ?"(?:hook_additional_context|assistant)"')
_HEADING = re.compile(r"^# \[(.{1,200}?)\] recent context", re.MULTILINE)
_INPUT = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_OBSERVATIONS, _IN_FULL = "CLAUDE_MEM_CONTEXT_OBSERVATIONS", "CLAUDE_MEM_CONTEXT_FULL_COUNT"
_USUAL_OBSERVATIONS = 50


def probes(scope: Scope, install: Install) -> list[Probe]:
    read, every = call(read_start_ups, install), max(_EVERY, scope.config.refresh.poll)
    path = install.claude_dir
    return [Probe(name="start-up", panes=("budgets",), read=read, path=path, every=every)]


def read_start_ups(scope: Scope, install: Install) -> Outcome:
    """Of each project, the session that began last."""
    now = scope.now or time.time()
    with tracking.unwatched():  # a transcript changes at every step
        found = [_start_up(install, path) for path in latest_transcripts(install)]
    recent = sorted(
        (one for one in found if one and one.at > now - _RECENT), key=lambda one: one.at
    )
    latest = {one.owner: one for one in recent}
    return Outcome(readings=[*latest.values()], examined=len(recent))


def _start_up(install: Install, transcript: Path) -> StartUpContext | None:
    text, project, at = "", "", 0.0
    for row in _first_rows(transcript):
        if dig(row, "attachment", "hookEvent") == "SessionStart":
            added = dig(row, "attachment", "content")
            for each in map(str, added if isinstance(added, list) else [added]):
                if heading := _HEADING.search(each):
                    text, project, at = each, heading[1], parse_time(row.get("timestamp")) or 0
        counts = (dig(row, "message", "usage", name) for name in _INPUT)
        if tokens := sum(number for number in counts if isinstance(number, int) and number > 0):
            break
    else:
        return None
    if not text:
        return None
    return StartUpContext(
        system=SYSTEM,
        owner=project,
        subject="start-up context",
        key="start-up",
        at=at,
        chars=len(text),
        is_preview=text.startswith("<persisted-output>"),
        prompt_tokens=tokens,
        transcript=str(transcript),
        settings_file=str(install.data_dir / "settings.json"),
        smaller=_smaller(install.settings),
    )


def _smaller(settings: dict[str, str]) -> str:
    written = settings.get(_OBSERVATIONS, "")
    now = int(written) if re.fullmatch(r"[0-9]{1,9}", written) else _USUAL_OBSERVATIONS
    lower = {_OBSERVATIONS: str(min(max(now // 2, 1), _USUAL_OBSERVATIONS))}
    if settings.get(_IN_FULL, "0") not in ("0", ""):
        lower[_IN_FULL] = "0"
    return ",\n".join(f'"{name}": "{value}"' for name, value in lower.items())


def _first_rows(transcript: Path) -> Iterator[dict[str, Any]]:
    with suppress(Unreadable), files.opened(transcript) as file:  # Spend reports a bad one
        for line in islice(iter(lambda: file.readline(_LONGEST_LINE), b""), _FIRST_ROWS):
            if _WANTED.search(line):
                with suppress(Unreadable):
                    yield section(files.parse_json(line, ""))
