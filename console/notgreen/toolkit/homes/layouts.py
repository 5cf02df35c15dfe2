"""Where each runtime keeps its folder. A system declares that in its module `layout`."""

import importlib
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from msgspec import Struct

from notgreen.access.mount_table import MountEntry, mount_of
from notgreen.readings.launch import starts_gateway
from notgreen.readings.scope import Scope

_SYSTEMS = Path(__file__).parents[2] / "systems"
_MOST_LINKS = 40
_STARTERS = re.compile(r"python[\d.]*|node(js)?|bun|(ba|da)?sh|env|uvx?|p?npx|pnpm")


class Layout(Struct, kw_only=True, frozen=True):
    system: str
    title: str
    folder: str
    """Its name in a home."""
    folder_variable: str
    home_variable: str = "HOME"
    path_variables: tuple[str, ...] = ()
    """Others that name a file or folder."""
    port_variable: str = ""
    profiles: str = ""
    """A pattern for their folders, from the folder that holds the main one."""
    files: tuple[str, ...] = ()
    """Without these, nothing in the folder can be judged."""
    process_name: str = ""
    """What its gateway renames itself to, or the script that it runs."""
    in_images: tuple[str, ...] = ()
    """Where the official images keep the folder."""
    has_gateway: bool = True
    in_containers: bool = True

    def folder_in(self, home: Path, env: Mapping[str, str]) -> Path:
        for variable, rest in ((self.folder_variable, ""), (self.home_variable, self.folder)):
            if variable != "HOME" and (value := env.get(variable, "").strip()):
                return home / re.sub(r"^~/*", "", value) / rest
        return home / self.folder

    def places_in(self, env: Mapping[str, str]) -> dict[str, str]:
        """Of a program's variables, those that say where it is. They hold no secret."""
        names = (self.folder_variable, self.home_variable, self.port_variable, *self.path_variables)
        return {name: env[name] for name in names if name != "HOME" and env.get(name)}

    def is_run_by(self, command: Sequence[str]) -> bool:
        """Whether that command line is its gateway or worker, and not one that mentions it."""
        words = [os.path.basename(word) for word in " ".join(command).split()]
        if not words or not (self.system in command[0] or _STARTERS.fullmatch(words[0])):
            return False
        is_named = bool(self.process_name) and self.process_name in words[:3]
        return is_named or (self.has_gateway and starts_gateway(self.system, command))


@cache
def layouts() -> list[Layout]:
    return [
        importlib.import_module(f"notgreen.systems.{module.parent.name}.layout").LAYOUT
        for module in sorted(_SYSTEMS.glob("*/layout.py"))
    ]


def resolved(path: Path, mounts: list[MountEntry]) -> tuple[Path, bool]:
    """With its links followed, and whether it is on a local disk. A remote mount could hang, so
    the rest of a path that enters one is taken as it is written."""
    reached, ahead = Path("/"), list(path.parts[1:])
    for _ in range(len(ahead) + _MOST_LINKS**2):
        if not ahead:
            break
        step = Path(os.path.normpath(reached / ahead.pop(0)))
        if (mount := mount_of(step, mounts)) and mount.remote and mount.path != "/":
            return step.joinpath(*ahead), False
        try:
            target = step.readlink()
        except (OSError, ValueError):
            reached = step
        else:
            ahead = [*target.parts, *ahead]
    return reached, True


def is_missing(path: Path, mounts: list[MountEntry]) -> bool:
    """What we may not see, or dare not, is taken to be there."""
    real, is_local = resolved(path, mounts)
    try:
        return is_local and not real.stat()
    except OSError as error:
        return not isinstance(error, PermissionError)


def with_its_profiles(layout: Layout, folder: Path, mounts: list[MountEntry]) -> tuple[Path, ...]:
    real, is_local = resolved(folder, mounts)
    holder, _, pattern = layout.profiles.format(folder=folder.name).rpartition("/")
    parent, is_listable = resolved(folder.parent / holder, mounts)
    names: list[Path] = []
    # A moved folder's neighbours are not its profiles.
    if pattern and is_local and is_listable and (holder or folder.name == layout.folder):
        with suppress(OSError):
            names = [parent / name for name in os.listdir(parent) if Path(name).match(pattern)]
    return real, *(resolved(name, mounts)[0] for name in sorted(names))


def folders_read(scope: Scope, layout: Layout, mounts: list[MountEntry]) -> set[Path]:
    """Those that are read whatever is found: in the user's own home, and in each `[[home]]`."""
    read: set[Path] = set()
    for each in scope.named_homes():
        folder = layout.folder_in(each.home, each.env)
        if folder.parent.name == "profiles":
            folder = folder.parent.parent
        read.update(with_its_profiles(layout, folder, mounts))
        if each.foreign:  # a volume may hold the folder itself
            read.update(with_its_profiles(layout, each.home, mounts))
    return read
