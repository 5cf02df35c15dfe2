"""Whose files are read, as of when, and what a reader may do."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from notgreen.config import Config
from notgreen.config.agent_folders import AGENT_FOLDER
from notgreen.readings.account import Account as Account
from notgreen.readings.enclosure import Enclosure

_USUAL_HOME = re.compile(r"/(home/[^/]+|Users/[^/]+|root)(?=/|$)")


class Disguise(Struct, kw_only=True, frozen=True):
    """How the demo's throwaway folder passes for a box."""

    host: str
    paths: dict[str, str]
    """What each of its folders is shown as."""
    offers: Callable[[Any], dict[str, Any]]
    """Gives the fixes that can run there on a reading, in place of those that it came with."""
    search: Callable[[Any], Any]
    """Gives the call that stands in for a reading's real search."""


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
    """False for any further home. The box itself, and checks from our config, are read once."""
    foreign: bool = False
    """The home is a copy or a volume: its paths, pids and ports may belong elsewhere."""
    original_home: Path | None = None
    """Where a foreign home stood when its programs wrote it, if their files tell."""
    gateway_url: str = ""
    command_prefix: tuple[str, ...] = ()
    """What reaches the programs that own this home, such as `docker exec NAME`."""
    owner: Account | None = None
    """Whose agents these are, if they were found on this box outside the user's own home."""
    used_by: str = ""
    """What gave such a home away, as the subject of a sentence."""
    unit: str = ""
    """The service that starts its gateway, if that has a row in Units."""
    enclosures: tuple[Enclosure, ...] = ()
    """The containers that run this system, whichever folder each of them uses."""
    enclosure: Enclosure | None = None
    """The one among them that uses the folder being read."""
    now: float | None = None
    """Set to judge saved files as of that epoch."""
    deep: bool = False
    read_only: bool = False
    disguise: Disguise | None = None

    @property
    def live(self) -> bool:
        """Whether processes, mounts and servers may be asked."""
        return self.now is None

    @property
    def account(self) -> Account:
        """Whose programs and units serve this home."""
        return self.owner or self.user

    def named_homes(self) -> list["Scope"]:
        """This home, and each `[[home]]`."""
        return [
            self,
            *(
                replace(
                    self,
                    home=replace(self, home=self.user.home).configured(home.path),
                    env={},
                    place=home.label,
                    primary=False,
                    foreign=True,
                    original_home=Path(home.original) if home.original else None,
                    gateway_url=home.gateway_url,
                    command_prefix=home.command_prefix,
                )
                for home in self.config.home
            ),
        ]

    def holds(self, path: Path) -> bool:
        """Whether a path of this box belongs to the home, or is mounted in its container."""
        if self.enclosure and self.enclosure.inside(path):
            return True
        return any(map(path.is_relative_to, (self.home, self.home.resolve())))

    def locate(self, stored: str | Path, base: Path | None = None) -> Path:
        """Where a path from a watched program's files is to be found from here."""
        text = str(stored)
        if self.enclosure and text.startswith(("~/", "/")):
            inside = self.enclosure.home / text.removeprefix("~/")
            return self.enclosure.outside(inside) or inside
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
