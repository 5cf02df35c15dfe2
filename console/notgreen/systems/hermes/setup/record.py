"""What Hermes logged of its plugins, MCP servers and hooks, and the gateway that runs now."""

from contextlib import suppress
from pathlib import Path

import psutil
from msgspec import Struct

from notgreen.access import commands, tracking
from notgreen.access.env_files import read_dotenv
from notgreen.access.processes import has_open
from notgreen.access.shapes import dig
from notgreen.readings.scope import Scope
from notgreen.systems.hermes.install import Install
from notgreen.systems.hermes.log import read_log
from notgreen.systems.hermes.units.record import gateway_process
from notgreen.text.redaction import secrets_in
from notgreen.toolkit.owners_program import environment_for
from notgreen.toolkit.setup.launching import hook_name
from notgreen.toolkit.setup.signs import Sign, Signs, signs_in, with_remembered

_HINTS = (
    *("load plugin", "register()", "plugin.yaml", "discovery complete"),
    *("MCP server", " hook ", "Starting Hermes"),
)
_HOOK = r"\(event=(?P<name>\S+ command=.*?)\)"
_LOGGED = {
    "started": r"Starting Hermes Gateway",  # by then it has tried each MCP server
    "plugins-searched": r"Plugin discovery complete",
    "plugin-failed": r"Failed to load plugin '(?P<name>[^']+)': (?P<text>.*)",
    "plugin-empty": r"Plugin '(?P<name>[^']+)' (?P<text>has no register\(\) function)",
    "plugin-unparsed": r"Failed to parse .*/(?P<name>[^/]+)/(?P<text>plugin\.ya?ml): ",
    "server-up": r"MCP server '(?P<name>[^']+)' \(\w+\): registered",
    "server-failed": r"Failed to connect to MCP server '(?P<name>[^']+)'.*?: (?P<text>.*)",
    "server-lost": r"MCP server '(?P<name>[^']+)' failed after \d+ reconnection.*?: (?P<text>.*)",
    "server-distrusted": r"Skipping suspicious MCP server '(?P<name>[^']+)': (?P<text>.*)",
    "hook-up": r"shell hook registered: (?P<name>\S+ -> .*) \(matcher=",
    "hook-unapproved": r"shell hook for (?P<name>\S+ \(.*)\) not allowlisted",
    "hook-event-unknown": r"unknown hook event '(?P<name>[^']+)'",
    "hook-failed": rf"shell hook (?P<text>failed|timed out|exited -?\d+)[^(]*{_HOOK}(?:[:;] |$)",
}


class Record(Struct):
    signs: Signs
    process: psutil.Process | None
    began: float
    """When that process started; 0 without one."""


def read_record(scope: Scope, install: Install) -> Record:
    secrets = secrets_in(install.settings) | secrets_in(read_dotenv(install.home / ".env"))
    with tracking.unwatched():
        entries = read_log(scope, install, "errors", containing=_HINTS)
        entries += read_log(scope, install, "agent", containing=_HINTS)
        process = gateway_process(install) if scope.live else None
    fresh = map(_by_hook, signs_in(entries, _LOGGED, secrets))
    record = Record(with_remembered(scope, str(install.home), fresh), None, 0.0)
    with suppress(psutil.Error):
        if process and (not scope.foreign or has_open(process, install.home)):
            record.began, record.process = process.create_time(), process
    return record


def installed_package(scope: Scope, install: Install) -> Path | None:
    """Its `dist-info` folder, which tells enough without paying for a start of Hermes."""
    venvs = [install.root / "hermes-agent/venv"]
    if not scope.foreign and (program := commands.which("hermes", environment_for(scope))):
        venvs.append(Path(program).resolve().parent.parent)
    pattern = "lib/python*/site-packages/hermes_agent-*.dist-info"
    return next((folder for venv in venvs for folder in venv.glob(pattern)), None)


def can_use_servers(scope: Scope, install: Install) -> bool | None:
    """Without its optional mcp package it skips them all in silence. None if out of sight."""
    package = installed_package(scope, install)
    return package.with_name("mcp").is_dir() if package else None


def is_switched_off(server: object) -> bool:
    enabled = dig(server, "enabled")
    return enabled is False or str(enabled).strip().lower() in ("false", "no", "off")


def _by_hook(sign: Sign) -> Sign:
    """Three kinds of line name a hook's event and command, each in a way of its own."""
    if sign.what not in ("hook-up", "hook-unapproved", "hook-failed"):
        return sign
    event, _, rest = sign.name.partition(" ")
    command = rest.removeprefix("-> ").removeprefix("(").removeprefix("command=")
    return Sign(sign.at, sign.what, hook_name(event, command), sign.text)
