"""Finds a Hermes home, and what every reader needs to know of it."""

import stat
from pathlib import Path
from typing import Any

from msgspec import Struct

from notgreen.access import files, tracking
from notgreen.access.env_files import read_dotenv
from notgreen.access.shapes import dig
from notgreen.model.errors import Absent
from notgreen.readings.base import finding_id
from notgreen.readings.scope import Scope
from notgreen.readings.setup import Rejection
from notgreen.systems.hermes.secrets import hide_secrets
from notgreen.text.redaction import secrets_in
from notgreen.toolkit.homes.entering import is_mounted_alone
from notgreen.toolkit.owners_program import typed_program
from notgreen.toolkit.setup.config_files import Malformed
from notgreen.toolkit.setup.last_run import last_run_text

SYSTEM = "hermes"
_SIGNS = ("config.yaml", "state.db", "memories", "cron", "SOUL.md")
MAX_CONFIG_BYTES = 4_000_000


class Install(Struct, kw_only=True):
    root: Path
    home: Path
    """The root itself for the default profile."""
    profile: str
    settings: dict[str, Any]
    settings_are_guessed: bool
    """The config does not parse. They are the last that ran, or else the defaults."""
    typed: list[str]
    """What a person types to run its command on this profile."""
    gateway_id: str
    """The id of the gateway's row in Units, for its consequences to point to."""

    @property
    def model(self) -> str | None:
        model = self.settings.get("model")
        name = model if isinstance(model, str) else dig(model, "default") or dig(model, "model")
        return str(name) if name else None


def root_of(scope: Scope) -> Path:
    if moved := scope.env.get("HERMES_HOME", "").strip():
        home = scope.locate(moved)
        return home.parent.parent if home.parent.name == "profiles" else home
    usual = scope.home / ".hermes"
    is_volume = scope.foreign and all(files.exists(scope.home / name) for name in _SIGNS[:2])
    return scope.home if is_volume and not files.exists(usual) else usual


def find_profiles(root: Path) -> dict[str, Path]:
    return {
        folder.name: folder
        for folder in files.list_dir(root / "profiles")
        if not folder.name.startswith(".")
        and folder.name != "default"
        and not stat.S_ISREG(folder.lstat().st_mode)
    }


def load_install(scope: Scope, root: Path, profile: str) -> Install:
    home = root if profile == "default" else root / "profiles" / profile
    tracking.watch(home)
    with tracking.unwatched():
        if not any(files.exists(home / name) for name in _SIGNS):
            raise Absent(f"no {home / _SIGNS[0]}")
    read_dotenv(home / ".env")
    hide_secrets(scope, home)
    settings, guessed = _read_config(scope, home / "config.yaml")
    tracking.hide(secrets_in(settings))
    return Install(
        root=root,
        home=home,
        profile=profile,
        settings=settings,
        settings_are_guessed=guessed,
        typed=[
            *typed_program(scope, SYSTEM),
            *("-p", "default" if is_mounted_alone(scope, home) else profile),
        ],
        gateway_id=finding_id("units", SYSTEM, scope.place, profile, "gateway"),
    )


def _read_config(scope: Scope, path: Path) -> tuple[dict[str, Any], bool]:
    """The settings, and whether they are a guess."""
    try:
        return parse_config(path, files.read_bytes(path, MAX_CONFIG_BYTES) or b""), False
    except Malformed:
        return parse_config(path, (last_run_text(scope, path) or "").encode()), True


def parse_config(path: Path, raw: bytes) -> dict[str, Any]:
    import yaml  # 20 ms, not to be paid on a box without Hermes

    try:
        settings = yaml.safe_load(raw.decode())
    except UnicodeDecodeError as error:
        rejection = Rejection(syntax="is not UTF-8", line=raw.count(b"\n", 0, error.start) + 1)
        raise Malformed(path, rejection) from None
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        line = min(mark.line, raw.rstrip().count(b"\n")) + 1 if mark else None
        raise Malformed(path, Rejection(syntax="is not valid YAML", line=line)) from None
    if settings and not isinstance(settings, dict):
        raise Malformed(path, Rejection(syntax="is not a YAML mapping"))
    return settings or {}
