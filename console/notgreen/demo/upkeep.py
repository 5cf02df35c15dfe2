"""A plugin that one repository alone has, routing that hardly fires, and months of leftovers."""

import os
import uuid
from datetime import UTC, datetime
from pathlib import Path

from notgreen.demo.stage import DAY, Stage

_PLUGIN = "claude-mem@thedotmack"
_RELEASE = "13.25.3"


def plant(stage: Stage) -> None:
    claude = stage.home / ".claude"
    folder = claude / "plugins/cache/thedotmack/claude-mem" / _RELEASE
    stage.write(folder / "package.json", {"version": _RELEASE})
    record = {"scope": "user", "version": _RELEASE, "installPath": str(folder)}
    if stage.everything:
        record |= {"scope": "project", "projectPath": str(stage.home / "atlas")}
    enabled = {} if stage.everything else {_PLUGIN: True}
    stage.write(claude / "settings.json", {"enabledPlugins": enabled})
    stage.write(
        claude / "plugins/installed_plugins.json", {"version": 2, "plugins": {_PLUGIN: [record]}}
    )
    if not stage.everything:
        return
    stage.claude_mem_settings["CLAUDE_MEM_MODEL"] = "claude-sonnet-4-5"
    for days in (0, 1, 45, 46, 61, 88):
        name = f"logs/claude-mem-{_moment(stage, days):%Y-%m-%d}.log"
        _leave(stage, stage.claude_mem / name, days, 410_000 * days if days > 1 else 0)
    sessions = stage.openclaw / "agents/main/sessions"
    for days in (52, 74, 97):
        name = f"{uuid.uuid5(uuid.NAMESPACE_URL, str(days))}.jsonl"
        stage.write(sessions / name, {"type": "session", "version": 3, "id": name[:36]})
        os.utime(sessions / name, (stage.now - days * DAY,) * 2)


def _moment(stage: Stage, days_ago: int) -> datetime:
    return datetime.fromtimestamp(stage.now - days_ago * DAY, UTC)


def _leave(stage: Stage, path: Path, days_ago: int, size: int) -> None:
    """A sparse file, which has its size and takes no room."""
    stage.write(path, "")
    os.truncate(path, size)
    os.utime(path, (stage.now - days_ago * DAY,) * 2)
