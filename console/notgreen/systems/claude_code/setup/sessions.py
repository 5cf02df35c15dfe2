"""What Claude Code's latest sessions recorded of hooks, MCP servers and skills."""

import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from notgreen.access import files, tracking
from notgreen.access.shapes import dig
from notgreen.model.errors import Unreadable
from notgreen.readings.scope import Scope
from notgreen.text.wording import one_line
from notgreen.toolkit.jobs.schedules import parse_time
from notgreen.toolkit.setup.skills import names_in

_WINDOW = 7 * 86400
_SESSIONS_OF_A_PROJECT, _SESSIONS = 3, 20
_END_BYTES = 256_000
_WANTED = re.compile(rb'"type": ?"(?:hook_\w+|deferred_tools_delta|skill_listing)"')
_TOOL_USE = re.compile(rb'"type": ?"tool_use", ?"id": ?"[^"]*", ?"name": ?"([\w-]+)"')
_EVENT_MARKS = {
    "SessionStart": re.compile(rb'"type": ?"assistant"'),
    "UserPromptSubmit": re.compile(rb'"type": ?"assistant"'),
    "Stop": re.compile(rb'"subtype": ?"stop_hook_summary"'),
}


class HookRun(Struct):
    at: float
    failure: str
    """Such as "timed out". Empty for a success, which is recorded only if it printed something."""
    error: str


class Session(Struct, kw_only=True):
    began: float
    cwd: str
    release: str
    is_embedded: bool = False
    """A program began it through the SDK, and may have left the user's settings out of it."""
    passed: set[str] = set()
    """The events whose hooks have had their turn."""
    tools: set[str] = set()
    hooks: dict[tuple[str, str], HookRun] = {}
    """The last run, by event and command. An HTTP hook is recorded with no command."""
    servers: dict[str, str] = {}
    """The error of each that failed."""
    server_tools: set[str] = set()
    skills: set[str] = set()


def latest_sessions(scope: Scope, folder: Path) -> list[Session]:
    """Newest first. Only the two ends of each are read, and none is watched."""
    oldest, found = (scope.now or time.time()) - _WINDOW, []
    with tracking.unwatched():
        for project in files.list_dir(folder / "projects"):
            with suppress(OSError):  # Claude Code deletes old ones as we look
                dated = sorted((path.stat().st_mtime, path) for path in project.glob("*.jsonl"))
                found += [each for each in dated[-_SESSIONS_OF_A_PROJECT:] if each[0] > oldest]
    sessions = (_read(path) for _, path in sorted(found)[-_SESSIONS:])
    past = (each for each in sessions if each and each.began <= (scope.now or float("inf")))
    return sorted(past, key=lambda session: -session.began)


def _read(path: Path) -> Session | None:
    try:
        with files.opened(path) as file:
            raw = file.read(_END_BYTES)
            start = file.seek(max(file.seek(0, 2) - _END_BYTES, len(raw)))
            raw += b"\n" * (start > len(raw)) + file.read(_END_BYTES)
    except Unreadable:
        return None  # Spend reports it
    began, cwd, release = (_first(raw, key) for key in (b"timestamp", b"cwd", b"version"))
    session = Session(began=parse_time(began) or 0.0, cwd=cwd, release=release)
    session.is_embedded = _first(raw, b"entrypoint") in ("sdk-ts", "sdk-py")
    session.passed = {event for event, mark in _EVENT_MARKS.items() if mark.search(raw)}
    session.tools = {name.decode() for name in _TOOL_USE.findall(raw)}
    for line in filter(_WANTED.search, raw.splitlines()):
        with suppress(Unreadable):
            row = files.parse_json(line, "")
            if isinstance(attachment := dig(row, "attachment"), dict):
                _add(session, attachment, parse_time(row.get("timestamp")) or session.began)
    return session if cwd else None


def _first(raw: bytes, key: bytes) -> str:
    found = re.search(rb'"%s": ?("(?:[^"\\]|\\.)*")' % key, raw)
    with suppress(Unreadable):
        return str(files.parse_json(found[1], "")) if found else ""
    return ""


def _add(session: Session, attachment: dict[str, Any], at: float) -> None:
    kind = attachment.get("type")
    hook = str(attachment.get("hookEvent")), str(attachment.get("command") or "")
    if kind == "hook_success":
        session.hooks[hook] = HookRun(at, "", "")
    elif kind == "hook_cancelled" and attachment.get("timedOut"):
        session.hooks[hook] = HookRun(at, "timed out", "")
    elif kind == "hook_non_blocking_error":
        status = attachment.get("exitCode")
        said = str(attachment.get("stderr") or "").partition("non-blocking status code: ")[2]
        # A hook is given the prompt and may print it. The shell's own complaint holds none of it.
        error = one_line(said.partition("\n")[0], 200) if status in (126, 127) else ""
        failure = f"exited with status {status}" if status else "gave no answer that could be used"
        session.hooks[hook] = HookRun(at, failure, error)
    elif kind == "skill_listing":
        session.skills.update(names_in(attachment.get("names")))
    elif kind == "deferred_tools_delta":
        session.server_tools.update(names_in(attachment.get("addedNames")))
        if isinstance(failed := attachment.get("failedMcpServers"), list):
            session.servers = {
                str(dig(each, "name")): one_line(str(dig(each, "error"))) for each in failed
            }
        session.servers |= dict.fromkeys(names_in(attachment.get("needsAuthMcpServers")), "")
