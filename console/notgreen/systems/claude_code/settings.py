"""Claude Code's settings files. One bad value makes it ignore the whole file, and it records that
nowhere. So the values are checked here, against what release 2.1.358 was seen to reject."""

import difflib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from notgreen.access import files, tracking
from notgreen.access.shapes import dig, section
from notgreen.model.errors import Unreadable
from notgreen.readings.setup import Rejection
from notgreen.text.redaction import secrets_in
from notgreen.toolkit.setup.config_files import MAX_BYTES, Malformed, json_object, line_of

_MODES = Literal["acceptEdits", "auto", "bypassPermissions", "default", "dontAsk", "manual", "plan"]
KINDS: dict[str, tuple[Any, str]] = {
    "true or false": (
        bool,
        "alwaysThinkingEnabled autoCompactEnabled autoMemoryEnabled disableAllHooks"
        " enableAllProjectMcpServers fastMode includeCoAuthoredBy includeGitInstructions"
        " prefersReducedMotion respectGitignore showThinkingSummaries"
        " skipDangerousModePermissionPrompt skipWebFetchPreflight spinnerTipsEnabled"
        " syntaxHighlightingDisabled verbose voiceEnabled sandbox.enabled",
    ),
    "a text": (
        str,
        "agent apiKeyHelper autoMemoryDirectory awsAuthRefresh awsCredentialExport language"
        " minimumVersion model otelHeadersHelper outputStyle plansDirectory"
        " attribution.commit attribution.pr",
    ),
    "an object": (
        dict,
        "env fileSuggestion modelOverrides permissions pluginConfigs sandbox spinnerVerbs worktree"
        " sandbox.network",
    ),
    "a list": (
        list,
        "availableModels companyAnnouncements disabledMcpjsonServers enabledMcpjsonServers"
        " permissions.additionalDirectories permissions.allow permissions.ask permissions.deny"
        " sandbox.excludedCommands",
    ),
    "a list of texts": (list[str], "claudeMdExcludes"),
    "an object of true and false": (dict[str, bool | list[Any] | dict[str, Any]], "enabledPlugins"),
    "a whole number above 0": (
        Annotated[float, msgspec.Meta(gt=0, multiple_of=1)],
        "cleanupPeriodDays",
    ),
    'an object with "type": "command" and a command': (
        msgspec.defstruct("StatusLine", [("type", Literal["command"]), ("command", str)]),
        "statusLine",
    ),
    "a known mode": (_MODES, "permissions.defaultMode"),
    '"disable"': (Literal["disable"], "permissions.disableBypassPermissionsMode"),
    '"latest", "stable" or "rc"': (Literal["latest", "stable", "rc"], "autoUpdatesChannel"),
}
"""By what a value must be: its type, and the keys."""
_GUARDING_EVENTS = ("PreToolUse", "PermissionRequest")
"""A malformed hook is skipped alone, unless it is for one of these."""


def settings_in_effect(path: Path) -> dict[str, Any]:
    """Empty for a file that is missing, or that Claude Code ignores. Setup reports the latter."""
    with suppress(Unreadable):
        return parse_settings(path, files.read_text(path, MAX_BYTES) or "")
    return {}


def parse_settings(path: Path, text: str) -> dict[str, Any]:
    settings = json_object(path, text if text.strip() else "{}")
    tracking.hide(secrets_in(settings))
    for key, error in _mistakes(settings):
        raise Malformed(path, Rejection(key=key, line=line_of(text, key.split(".")), error=error))
    return settings


def _mistakes(settings: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for wanted, (kind, keys) in KINDS.items() if settings else ():
        for key in keys.split():
            *parents, last = key.split(".")
            try:
                if last in (parent := section(settings, *parents)):
                    msgspec.convert(parent[last], kind)
            except (msgspec.ValidationError, UnicodeError):
                yield key, f"{key} must be {wanted}"
    for event, _, hook in hooks_in(settings):
        if event in _GUARDING_EVENTS and is_malformed(hook):
            yield f"hooks.{event}", 'each entry needs "hooks", a list with a type and a command'


def hooks_in(settings: dict[str, Any]) -> Iterator[tuple[str, str, Any]]:
    """Each hook with its event and matcher. A group with no list of hooks stands as None."""
    for event, groups in section(settings, "hooks").items():
        for group in groups if isinstance(groups, list) else [None]:
            hooks = dig(group, "hooks")
            for hook in hooks if isinstance(hooks, list) else [None]:
                yield event, str(dig(group, "matcher") or ""), hook


def is_malformed(hook: Any) -> bool:
    kind = dig(hook, "type")
    if not isinstance(kind, str) or isinstance(hook.get("timeout"), str):
        return True
    # Later releases may have more types, so only a near miss is taken for a mistake.
    if kind != "command":
        return bool(difflib.get_close_matches(kind.lower(), ["command"], 1, 0.85))
    return not isinstance(hook.get("command"), str)
