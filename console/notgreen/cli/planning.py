"""Turns the shared flags into what the engine is to read."""

import argparse
import os
from pathlib import Path

from notgreen.access.accounts import calling_user, is_stand_in_for
from notgreen.cli.parser import UsageError
from notgreen.config import Config
from notgreen.config.loading import load_config
from notgreen.engine.plan import Plan
from notgreen.model.panes import PANES
from notgreen.readings.scope import Account, Scope


def config_path(arguments: argparse.Namespace) -> Path:
    usual = _xdg("XDG_CONFIG_HOME", ".config", calling_user()) / "notgreen/config.toml"
    return _absolute(arguments.config or usual)


def user_units_dir(user: Account) -> Path:
    return _xdg("XDG_CONFIG_HOME", ".config", user) / "systemd/user"


def make_plan(arguments: argparse.Namespace, config: Config | None = None) -> Plan:
    user = calling_user()
    path = config_path(arguments)
    config = config or load_config(path, required=arguments.config is not None)
    read_only = arguments.read_only or config.read_only
    deep = getattr(arguments, "deep", False)
    if deep and read_only:
        raise UsageError("--deep costs or wakes something, which read-only mode rules out")
    if deep and arguments.now is not None:
        raise UsageError("--deep asks running programs, and --now judges only saved files")
    home = _absolute(arguments.home or user.home)
    foreign = home != _absolute(user.home)
    state_dir = _xdg("XDG_STATE_HOME", ".local/state", user) / "notgreen"
    history = _absolute(arguments.history) if arguments.history else None
    if history is None and arguments.now is None:
        # A copy has the same ids as its original, and must not write into that one's past.
        name = f"history{str(home).replace('/', '-')[-200:]}" if foreign else "history"
        history = state_dir / f"{name}.sqlite"
    scope = Scope(
        home=home,
        user=user,
        config=config,
        state_dir=state_dir,
        config_dir=path.parent,
        env={} if foreign else dict(os.environ),
        foreign=foreign,
        now=arguments.now,
        deep=deep,
        read_only=read_only,
    )
    return Plan(
        scope=scope,
        config_file=path,
        always_read_only=arguments.read_only,
        panes=getattr(arguments, "only", None) or PANES,
        history=history,
    )


def _absolute(path: Path) -> Path:
    """Without resolving links, which would touch a path that may hang."""
    return Path(os.path.abspath(path.expanduser()))


def _xdg(variable: str, usual: str, user: Account) -> Path:
    chosen = Path(os.environ.get(variable, ""))
    belongs_to_root = is_stand_in_for(user) and chosen.is_relative_to("/root")
    return chosen if chosen.is_absolute() and not belongs_to_root else user.home / usual
