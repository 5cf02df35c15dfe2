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
from notgreen.text.redaction import secrets_in

SYSTEM = "hermes"
_SIGNS = ("config.yaml", "state.db", "memories", "cron", "SOUL.md")
_MAX_CONFIG_BYTES = 4_000_000


class Install(Struct, kw_only=True):
    root: Path
    home: Path
    """The root itself for the default profile."""
    profile: str
    settings: dict[str, Any]
    config_error: str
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
    settings, error = _read_config(home / "config.yaml")
    tracking.hide(secrets_in(settings))
    return Install(
        root=root,
        home=home,
        profile=profile,
        settings=settings,
        config_error=error,
        gateway_id=finding_id("units", SYSTEM, scope.place, profile, "gateway"),
    )


def _read_config(path: Path) -> tuple[dict[str, Any], str]:
    import yaml  # 20 ms, not to be paid on a box without Hermes

    raw = files.read_bytes(path, _MAX_CONFIG_BYTES) or b""
    try:
        settings = yaml.safe_load(raw.decode())
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        return {}, f"{path}: not valid YAML" + (f" at line {mark.line + 1}" if mark else "")
    except UnicodeDecodeError:
        return {}, f"{path}: not UTF-8"
    except (RecursionError, ValueError):
        return {}, f"{path}: not valid YAML"
    if settings is None or isinstance(settings, dict):
        return settings or {}, ""
    return {}, f"{path}: not a YAML mapping"
