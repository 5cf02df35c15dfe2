"""Where OpenClaw keeps its state: the usual folder, a moved one, and profiles."""

import re
from collections.abc import Mapping
from pathlib import Path

from notgreen.access import files
from notgreen.readings.scope import Scope

CONFIG_NAMES = ("openclaw.json", "clawdbot.json")


def state_dir_for(env: Mapping[str, str], home: Path) -> Path:
    """Where OpenClaw keeps its state when started with these variables."""
    home = expanded(env.get("OPENCLAW_HOME"), home) or home
    return expanded(env.get("OPENCLAW_STATE_DIR"), home) or home / ".openclaw"


def main_state_dir(scope: Scope) -> Path:
    usual = state_dir_for(scope.env, scope.home)
    if usual.name != ".openclaw" or files.exists(usual):
        return usual
    if scope.foreign and files.exists(scope.home / CONFIG_NAMES[0]):
        return scope.home  # a volume that holds the state folder itself
    legacy = usual.with_name(".clawdbot")
    return legacy if files.exists(legacy) else usual


def find_profiles(scope: Scope) -> dict[str, Path]:
    main = main_state_dir(scope)
    return {
        folder.name.removeprefix(".openclaw-"): folder
        for folder in files.list_dir(openclaw_home(scope))
        if re.fullmatch(r"\.openclaw-[\w-]+", folder.name)
        and folder != main
        and folder.name != ".openclaw-auth-profile-secrets"  # of the Docker set-up
        and not re.search(r"(?i)-(bak|backup|old|copy|orig)\b", folder.name)
    }


def openclaw_home(scope: Scope) -> Path:
    return expanded(scope.env.get("OPENCLAW_HOME"), scope.home) or scope.home


def expanded(value: str | None, home: Path) -> Path | None:
    if not value or not value.strip():
        return None
    return home / value.strip().removeprefix("~").lstrip("/") if value[0] == "~" else home / value
