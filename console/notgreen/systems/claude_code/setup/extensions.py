"""Claude Code's hooks, MCP servers, plugins and skills, against its latest sessions."""

import difflib
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from notgreen.access import files
from notgreen.access.shapes import dig, section
from notgreen.model.errors import Unreadable
from notgreen.readings.scope import Scope
from notgreen.readings.setup import Status
from notgreen.systems.claude_code.settings import hooks_in, is_malformed
from notgreen.systems.claude_code.setup.sessions import HookRun, Session
from notgreen.text.wording import local_time
from notgreen.toolkit.setup.extensions import DISABLED
from notgreen.toolkit.setup.launching import script_changed_at
from notgreen.toolkit.setup.skills import names_in

_EVENTS = (
    *("PreToolUse", "PostToolUse", "PostToolUseFailure", "UserPromptSubmit", "Notification"),
    *("SessionStart", "SessionEnd", "Stop", "SubagentStart", "SubagentStop", "PreCompact"),
    *("PostCompact", "PermissionRequest"),
)
"""The common ones. There are more, so only a near miss is taken for a mistake."""
_RUNS_UNSEEN = ("async", "asyncRewake", "if", "once")


def hook_status(
    scope: Scope, event: str, matcher: str, hook: Any, sessions: list[Session], added_by: float
) -> Status:
    """A hook that works in silence is not recorded, so a session without its failure clears it."""
    if is_malformed(hook):
        remedy = 'Write it as {"hooks": [{"type": "command", "command": "..."}]}.'
        return Status("not-loaded", "is malformed, so Claude Code skips it", remedy=remedy)
    if event not in _EVENTS and (meant := difflib.get_close_matches(event, _EVENTS, 1, 0.85)):
        reason = "is for an event that Claude Code does not have"
        return Status("not-loaded", reason, remedy=f"Write {meant[0]}.")
    command = str(hook.get("command") or "")
    # These may not have run, or may have failed with no record.
    is_unseen = hook["type"] not in ("command", "http") or any(map(hook.get, _RUNS_UNSEEN))
    for session in sessions:
        run = _last_run(event, hook, session)
        if run and run.failure:
            if script_changed_at(scope, command) > run.at:
                return Status("unproven", "has been changed since it failed, and has not run again")
            remedy = "Run its command by hand to see why. Claude Code carries on without it."
            return Status("not-loaded", f"{run.failure} at {local_time(run.at)}", run.error, remedy)
        was_due = session.began > added_by and _had_its_turn(event, matcher, session)
        if run or (was_due and not is_unseen and not session.is_embedded):
            return Status("loaded", "ran with no error in the last session that called for it")
    return Status("unproven", "has left no trace in the latest sessions")


def _last_run(event: str, hook: Any, session: Session) -> HookRun | None:
    words = [hook.get("command") or "", *names_in(hook.get("args"))]
    names = [hook.get("statusMessage") or " ".join(map(str, words)) or None]
    names += [""] * (hook["type"] == "http")
    return next(filter(None, (session.hooks.get((event, str(n))) for n in names)), None)


def _had_its_turn(event: str, matcher: str, session: Session) -> bool:
    if event not in ("PreToolUse", "PostToolUse"):
        return event in session.passed and matcher in ("", "*")
    with suppress(re.error):
        return any(matcher in ("", "*") or re.fullmatch(matcher, tool) for tool in session.tools)
    return False


def server_status(name: str, sessions: list[Session]) -> Status:
    prefix = f"mcp__{re.sub(r'[^A-Za-z0-9_-]', '_', name)}__"
    for session in sessions:
        if name in session.servers:
            if error := session.servers[name]:
                reason = f"failed to start at {local_time(session.began)}"
                return Status("not-loaded", reason, error, "Try it with `claude mcp list`.")
            return Status("not-loaded", "needs a login", remedy="Log in with /mcp in Claude Code.")
        if any(tool.startswith(prefix) for tool in session.server_tools | session.tools):
            return Status("loaded", "started, and offered its tools")
        if session.server_tools and not session.is_embedded:
            break  # it did not fail there, so an older failure is over
    return Status("unproven", "has left no trace in the latest sessions")


def plugin_status(
    scope: Scope, plugins: Path, name: str, enabled: object, sessions: list[Session]
) -> Status:
    if not enabled:
        return DISABLED
    short, _, marketplace = name.partition("@")
    installed, marketplaces = (
        _json(plugins / f"{n}.json") for n in ("installed_plugins", "known_marketplaces")
    )
    records = dig(installed, "plugins", name) or []
    paths = (dig(each, "installPath") for each in (records if type(records) is list else [records]))
    folders = [scope.locate(str(path)) for path in paths if path]
    present = [folder for folder in folders if files.exists(folder)]
    is_known = marketplace == "builtin" or dig(marketplaces, marketplace) is not None
    if (
        installed
        and not present
        and not is_known
        and not files.exists(plugins / "marketplaces" / marketplace)
    ):
        remedy = f"Run `claude plugin install {name}`, or remove it from enabledPlugins."
        return Status("not-loaded", "is enabled, but it is not installed", remedy=remedy)
    latest = [session for session in sessions if not session.is_embedded][:1] or sessions[:1]
    parts = [
        (f"a {event} hook", hook_status(scope, event, matcher, hook, sessions, float("inf")))
        for folder in present[:1]
        for event, matcher, hook in hooks_in(section(_json(folder / "hooks/hooks.json")))
        if not is_malformed(hook) and any(_last_run(event, hook, each) for each in latest)
    ]
    servers = (each for session in latest for each in session.servers)
    parts += [
        ("an MCP server", server_status(s, sessions))
        for s in servers
        if s.startswith(f"plugin:{short}:")
    ]
    for part, status in parts:
        if status.state == "not-loaded":
            return Status(
                "not-loaded", f"has {part} that {status.reason}", status.error, status.remedy
            )
    offered = (each for session in sessions for each in session.skills | session.server_tools)
    if parts or any(each.startswith((f"{short}:", f"mcp__plugin_{short}_")) for each in offered):
        return Status("loaded", "was at work in the latest sessions")
    return Status("unproven", "is enabled, and has left no trace in the latest sessions")


def _json(path: Path) -> Any:
    with suppress(Unreadable):
        return files.read_json(path)
    return None
