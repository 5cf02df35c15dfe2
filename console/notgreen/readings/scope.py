"""Whose files are read, as of when, and what a reader may do."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec import Struct

from notgreen.config import Config
from notgreen.config.agent_folders import AGENT_FOLDER

_USUAL_HOME = re.compile(r"/(home/[^/]+|Users/[^/]+|root)(?=/|$)")


class Account(Struct, frozen=True):
    name: str
    uid: int
    gid: int
    home: Path
    scratch: Path | None = None
    """Holds this user's locks, instead of /tmp."""


class Disguise(Struct, kw_only=True, frozen=True):
    """How the demo's throwaway folder passes for a box."""

    host: str
    paths: dict[str, str]
    """What each of its folders is shown as."""
    offers: Callable[[Any], dict[str, Any]]
    """Gives the fixes that can run there on a reading, in place of those that it came with."""


class Scope(Struct, kw_only=True, frozen=True):
    home: Path
    user: Account
    """Who runs notgreen; under sudo, the calling user."""
    config: Config
    state_dir: Path
    """Our own folder, for backups and remembered results."""
    config_dir: Path = Path("/")
    env: dict[str, str] = {}
    """Variables that move or configure the agents. Empty for any home but the user's own."""
    place: str = ""
    """The name of an extra home or profile; it keeps ids apart."""
    primary: bool = True
    """False for a `[[home]]`. The box itself, and checks from our config, are read only once."""
    foreign: bool = False
    """The home is a copy or a volume: its paths, pids and ports may belong elsewhere."""
    original_home: Path | None = None
    """Where a foreign home stood when its programs wrote it, if their files tell."""
    gateway_url: str = ""
    command_prefix: tuple[str, ...] = ()
    """What reaches the programs that own this home, such as `docker exec NAME`."""
    now: float | None = None
    """Set to judge saved files as of that epoch."""
    deep: bool = False
    read_only: bool = False
    disguise: Disguise | None = None

    @property
    def live(self) -> bool:
        """Whether processes, mounts and servers may be asked."""
        return self.now is None

    def locate(self, stored: str | Path, base: Path | None = None) -> Path:
        """Where a path from a watched program's files is to be found from here."""
        text = str(stored)
        if text == "~" or text.startswith("~/"):
            return self.home / text[2:].lstrip("/")
        path = Path(text)
        if not path.is_absolute():
            return (base or self.home) / path
        if not self.foreign or path.is_relative_to(self.home):
            return path
        original = self.original_home or home_in(path)
        if original and path.is_relative_to(original):
            return self.home / path.relative_to(original)
        return path

    def configured(self, written: str) -> Path:
        """A path from our own config: `~` is the home read, and relative is beside the config."""
        if written == "~" or written.startswith("~/"):
            return self.locate(written)
        return self.config_dir / written


def home_in(path: Path) -> Path | None:
    """The home directory that a stored absolute path appears to lie under."""
    for parent in reversed([path, *path.parents]):
        if AGENT_FOLDER.fullmatch(parent.name):
            return parent.parent
    usual = _USUAL_HOME.match(str(path))
    return Path(usual.group()) if usual else None
