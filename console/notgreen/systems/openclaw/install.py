"""What every reader needs to know of an OpenClaw state folder."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from notgreen.access import files, tracking
from notgreen.access.env_files import read_dotenv
from notgreen.access.processes import alive
from notgreen.access.shapes import dig
from notgreen.access.sqlite import database
from notgreen.model.errors import Absent, Unreadable
from notgreen.readings.base import finding_id
from notgreen.readings.calls import Shared
from notgreen.readings.enclosure import Enclosure
from notgreen.readings.scope import Scope, home_in
from notgreen.systems.openclaw.agents import Agent, declared_agents
from notgreen.systems.openclaw.folders import CONFIG_NAMES, expanded, openclaw_home
from notgreen.systems.openclaw.secrets import hide_secrets
from notgreen.systems.openclaw.settings import read_settings
from notgreen.text.redaction import secrets_in
from notgreen.toolkit.homes.entering import entered, is_mounted_alone
from notgreen.toolkit.owners_program import typed_program

SYSTEM = "openclaw"
DEFAULT_PORT = 18789
_DEV_PORT = 19001
_LAST_WITH_FIXED_DEFAULTS = (2026, 7, 35)
"""Until then neither the default port nor the default workspace moves with the state folder."""

Version = tuple[int, int, int]


class Install(Shared, kw_only=True, frozen=True, dict=True):
    state_dir: Path
    config_path: Path
    settings: dict[str, Any]
    profile: str
    release: str
    """Such as "2026.9.6"; empty where the files do not tell."""
    agents: list[Agent]
    port: int
    gateway_url: str
    """Empty where the gateway cannot be reached from here."""
    certificate: Path | None = None
    """What the gateway presents, if it speaks TLS."""
    typed: list[str]
    """What a person types to run its command on this profile."""
    gateway_id: str
    """The id of the gateway's row in Units, for its consequences to point to."""

    @cached_property
    def secrets(self) -> frozenset[str]:
        return frozenset(secrets_in(self.settings))

    @property
    def version(self) -> Version | None:
        return parse_version(self.release)

    @property
    def database(self) -> Path:
        return self.state_dir / "state/openclaw.sqlite"

    @property
    def default_agent(self) -> Agent:
        return next((agent for agent in self.agents if agent.default), self.agents[0])


def parse_version(text: str) -> Version | None:
    match = re.search(r"(\d{4})\.(\d+)\.(\d+)", text)
    return (int(match[1]), int(match[2]), int(match[3])) if match else None


def find_config(scope: Scope, state_dir: Path, profile: str) -> Path:
    chosen = "" if profile else scope.env.get("OPENCLAW_CONFIG_PATH")
    usual = [state_dir / name for name in CONFIG_NAMES]
    return expanded(chosen, openclaw_home(scope)) or next(filter(files.exists, usual), usual[0])


def load_install(
    scope: Scope, state_dir: Path, profile: str, instead: str | None = None
) -> tuple[Scope, Install]:
    """The install, and the scope with what its files tell of their original home. `instead` is a
    text to take for the config's."""
    scope = entered(scope, state_dir)
    profile = "" if scope.enclosure else profile  # in its container it is the only one
    is_moved = scope.foreign and not scope.enclosure
    env = {} if profile else scope.env
    config_path = find_config(scope, state_dir, profile)
    release, stored_path = _from_database(state_dir / "state/openclaw.sqlite")
    is_volume = is_moved and state_dir == scope.home
    if is_moved and not scope.original_home and stored_path:
        original = stored_path.parent.parent if is_volume else home_in(stored_path)
        scope = replace(scope, original_home=original)
    tilde = "~/", "~/" if openclaw_home(scope) == scope.home else f"{openclaw_home(scope)}/"
    if is_volume:
        tilde = "~/.openclaw/", "~/"
    settings = read_settings(scope, config_path, state_dir, tilde, instead)
    if settings is None and not any(files.exists(state_dir / name) for name in ("state", "agents")):
        raise Absent(f"no {config_path}")
    settings = settings or {}
    if is_moved and not scope.original_home:
        original = _home_in_settings(settings, ".openclaw" if is_volume else state_dir.name)
        if original:
            scope = replace(scope, original_home=original / ".openclaw" if is_volume else original)
    release = release or str(dig(settings, "meta", "lastTouchedVersion") or "")
    version, env = parse_version(release), read_dotenv(state_dir / ".env") | env
    _, lock = gateway_lock(state_dir)
    port = _port(
        # `gateway run --port` is recorded nowhere else.
        (scope.enclosure or alive(dig(lock, "pid"))) and dig(lock, "port"),
        env.get("OPENCLAW_GATEWAY_PORT"),
        dig(settings, "gateway", "port"),
        _port_of_profile(profile, version),
    )
    workspace = _default_workspace(scope, env, state_dir, profile, version)
    agents = declared_agents(scope, settings, state_dir, workspace, str(config_path))
    hide_secrets(scope, state_dir, settings, agents)
    certificate = _certificate(scope, state_dir, dig(settings, "gateway", "tls"))
    if scope.enclosure and not scope.gateway_url:
        scope = replace(scope, gateway_url=_published(scope.enclosure, settings, port, certificate))
    is_lodger = bool(profile) and not is_mounted_alone(scope, state_dir)
    return scope, Install(
        state_dir=state_dir,
        config_path=config_path,
        settings=settings,
        profile=profile,
        release=release,
        agents=agents,
        port=port,
        gateway_url=_gateway_url(scope, profile, port, certificate),
        certificate=certificate,
        typed=[*typed_program(scope, SYSTEM), *["--profile", profile] * is_lodger],
        gateway_id=finding_id("units", SYSTEM, scope.place, "", "gateway"),
    )


def gateway_lock(state_dir: Path) -> tuple[Path | None, Any]:
    """What a gateway that has not stopped cleanly wrote of itself, if it can be read."""
    with suppress(Unreadable):
        for folder in files.list_dir(state_dir / "tmp"):
            path = folder / "gateway.state.lock"
            lock = files.read_json(path) if folder.name.startswith("openclaw-") else None
            if dig(lock, "port"):  # maintenance commands take this lock too
                return path, lock
    return None, None


def _default_workspace(
    scope: Scope, env: Mapping[str, str], state_dir: Path, profile: str, version: Version | None
) -> Path:
    if chosen := env.get("OPENCLAW_WORKSPACE_DIR", "").strip():
        return Path(chosen) if scope.enclosure else scope.locate(chosen)
    beside = state_dir / "workspace"
    if scope.enclosure:  # it is often a mount of its own, from elsewhere on the box
        return scope.locate(scope.enclosure.inside(beside) or beside)
    if version is None or version > _LAST_WITH_FIXED_DEFAULTS or state_dir == scope.home:
        return beside
    fixed = (
        openclaw_home(scope) / ".openclaw" / (f"workspace-{profile}" if profile else "workspace")
    )
    return fixed if fixed != beside and files.exists(fixed) else beside


def _from_database(path: Path) -> tuple[str, Path | None]:
    """The release that last started, and a path that it stored. The Jobs reader reports errors."""
    release, stored = "", None
    with suppress(Unreadable), tracking.unwatched(), database(path) as state:
        written = state.value(
            "SELECT app_version FROM schema_meta WHERE app_version IS NOT NULL"
            " ORDER BY meta_key != 'primary', updated_at DESC"
        )
        release = str(written or "").partition("\n")[0]
        stored = state.value("SELECT store_key FROM cron_jobs LIMIT 1")
    return release, Path(stored) if isinstance(stored, str) else None


def _home_in_settings(settings: dict[str, Any], folder: str) -> Path | None:
    """Releases with no database tell their home only by a workspace that the config spells out."""
    listed = dig(settings, "agents", "list")
    for entry in [dig(settings, "agents", "defaults"), *(listed if type(listed) is list else ())]:
        workspace = Path(str(dig(entry, "workspace")))
        if workspace.is_absolute() and folder in workspace.parts:
            return home_in(workspace)
    return None


def _port(*candidates: object) -> int:
    ports = (int(str(port)) for port in candidates if str(port).isdecimal())
    return next((port for port in ports if 0 < port < 65536), DEFAULT_PORT)


def _port_of_profile(profile: str, version: Version | None) -> int:
    """Recent releases give each profile a port of its own, from the FNV-1a hash of its name."""
    if profile == "dev":
        return _DEV_PORT
    if not profile or (version and version <= _LAST_WITH_FIXED_DEFAULTS):
        return DEFAULT_PORT
    hashed = 2166136261
    for byte in profile.encode():
        hashed = (hashed ^ byte) * 16777619 % 2**32
    return 20000 + hashed % 40000


def _certificate(scope: Scope, state_dir: Path, tls: Any) -> Path | None:
    if dig(tls, "enabled") is not True:
        return None
    named = str(tls.get("certPath") or "").strip()
    return scope.locate(named) if named else state_dir / "gateway/tls/gateway-cert.pem"


def _published(container: Enclosure, settings: Any, port: int, certificate: Path | None) -> str:
    """A port that is published leads nowhere if the gateway listens on loopback in there."""
    flag = re.search(r"--bind[ =](\w+)", " ".join(container.command))
    bind = flag[1] if flag else dig(settings, "gateway", "bind")
    if bind == "loopback" and not container.shares_our_network:
        return ""
    return container.reach(f"{'https' if certificate else 'http'}://127.0.0.1:{port}") or ""


def _gateway_url(scope: Scope, profile: str, port: int, certificate: Path | None) -> str:
    if scope.gateway_url and not profile:
        return scope.gateway_url.rstrip("/")
    return (
        "" if scope.command_prefix else f"{'https' if certificate else 'http'}://127.0.0.1:{port}"
    )
