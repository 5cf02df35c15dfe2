"""claude-mem as a Claude Code plugin: where it is enabled, and which version is at work."""

import json
import re
import shlex
from contextlib import suppress
from pathlib import Path
from typing import Any

from notgreen.access import files, http, tracking
from notgreen.access.shapes import dig, shaped
from notgreen.access.sqlite import database
from notgreen.model.errors import Absent, Unreadable
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.readings.upkeep import PluginScope, Versions, version_order
from notgreen.systems.claude_mem.install import SYSTEM, Install
from notgreen.systems.claude_mem.worker import find_worker

_PLUGIN = "claude-mem@thedotmack"
_MANAGED = Path("/etc/claude-code/managed-settings.json")
_PROJECTS = "SELECT project, count(*) FROM observations GROUP BY 1 ORDER BY 2 DESC"
_CLIENTS = "SELECT platform_source FROM sdk_sessions ORDER BY id DESC LIMIT 50"


def read_scope(scope: Scope, install: Install) -> Outcome:
    if not files.exists(install.claude_dir):
        raise Absent(f"no {install.claude_dir}")
    path = install.claude_dir / "settings.json"
    own = _settings(path)
    managed = {} if scope.foreign else _settings(_MANAGED)
    switches = _ours(dig(managed, "enabledPlugins")) or _ours(dig(own, "enabledPlugins"))
    everywhere = any(switches.values()) if switches else None
    # Before it became a plugin, it wrote its hooks into the settings.
    if everywhere is None and "claude-mem" in json.dumps(own.get("hooks")):
        everywhere = True
    reading = PluginScope(
        system=SYSTEM,
        owner="",
        subject="plugin scope",
        key="scope",
        plugin=next(iter(switches), _PLUGIN),
        program="Claude Code",
        install="npx claude-mem install",
        command=shlex.join(["grep", "-nE", "claude-mem|disableAllHooks", str(path)]),
        settings_path=str(path),
        everywhere=everywhere,
        hooks_disabled=managed.get("disableAllHooks", own.get("disableAllHooks")) is True,
    )
    if not everywhere:
        repositories = (dig(record, "projectPath") for record in _records(install))
        reading.repositories = sorted({str(each) for each in repositories if each})
        reading.projects, clients = _use(install)
        if clients and not reading.repositories and not any("claude" in c for c in clients):
            raise Absent(f"it serves {', '.join(sorted(clients))}, not Claude Code")
    return Outcome(readings=[reading], examined=1)


def read_versions(scope: Scope, install: Install) -> Outcome:
    versions = Versions(
        system=SYSTEM,
        owner="",
        subject="version",
        restart="npx claude-mem restart",
        upgrade=f"claude plugin update {_PLUGIN}",
        command="claude plugin list",
    )
    versions.installed, versions.installed_from = installed_version(install)
    if scope.live and (url := _health_url(scope, install)):
        with suppress(Unreadable):  # Units reports a worker that is down
            versions.running = str(dig(http.request(url).json(), "version") or "")
            versions.running_from, versions.command = url, f"curl -s {url}"
    if not versions.installed and not versions.running:
        raise Absent(f"no version under {install.claude_dir / 'plugins'}, and no worker to ask")
    return Outcome(readings=[versions], examined=1)


def _settings(path: Path) -> dict[str, Any]:
    text = (files.read_text(path) or "").strip()
    return shaped(files.parse_json(text or "{}", str(path)), dict[str, Any], str(path))


def _ours(by_plugin: object) -> dict[str, Any]:
    """From whichever marketplace it came."""
    listed = by_plugin.items() if isinstance(by_plugin, dict) else ()
    return {name: value for name, value in listed if name.partition("@")[0] == "claude-mem"}


def _records(install: Install) -> list[Any]:
    plugins = dig(_settings(install.claude_dir / "plugins/installed_plugins.json"), "plugins")
    listed = (each if isinstance(each, list) else [each] for each in _ours(plugins).values())
    return [record for records in listed for record in records]


def _use(install: Install) -> tuple[dict[str, int], set[str]]:
    """Observations by project, and the programs that lately used it. Index reports any error."""
    projects: dict[str, int] = {}
    clients: set[str] = set()
    with suppress(Unreadable), tracking.unwatched(), database(install.database) as db:
        projects = {str(project): number for project, number in db.rows(_PROJECTS)}
        clients = {str(row[0] or "claude") for row in db.rows(_CLIENTS)}
    return projects, clients


def installed_version(install: Install) -> tuple[str, str]:
    """The marketplace's copy comes last: it is refreshed before an update is installed."""
    plugins = install.claude_dir / "plugins"
    cache, package = plugins / "cache/thedotmack/claude-mem", "marketplaces/thedotmack/package.json"
    cached = [each for each in files.list_dir(cache) if not (each / ".orphaned_at").exists()]
    for origin, found in (
        (plugins / "installed_plugins.json", [dig(each, "version") for each in _records(install)]),
        (cache, [each.name for each in cached]),
        (plugins / package, [_settings(plugins / package).get("version")]),
    ):
        if versions := [str(each) for each in found if re.match(r"\d+\.\d+", str(each))]:
            return max(versions, key=version_order), str(origin)
    return "", ""


def _health_url(scope: Scope, install: Install) -> str:
    """Only a worker that has left word of its port, and may be this folder's, is asked."""
    with suppress(Unreadable):
        worker = find_worker(scope, install)
        if worker.in_sight and (worker.record or "CLAUDE_MEM_WORKER_PORT" in install.settings):
            return f"{worker.url}/api/health"
    return ""
