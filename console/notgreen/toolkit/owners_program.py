"""Makes sure that a fix reaches the program that owns the folder we read, and no other."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import psutil

from notgreen.access import commands
from notgreen.access.accounts import owner_of
from notgreen.access.processes import alive, listeners
from notgreen.model.errors import Unreadable
from notgreen.model.fixes import Refused
from notgreen.readings.scope import Scope


def require_live(scope: Scope) -> None:
    if not scope.live:
        raise Refused("these are saved files: no running program serves them")


def listener(port: int) -> psutil.Process | None:
    """The process that listens on a local TCP port, if we may see it."""
    return next(filter(None, (alive(pid) for _, pid in listeners(port))), None)


def as_seen_inside(scope: Scope, path: Path) -> Path:
    """A path under the home, as the programs behind `command_prefix` know it."""
    if scope.command_prefix and scope.original_home and path.is_relative_to(scope.home):
        return scope.original_home / path.relative_to(scope.home)
    return path


def require_shared_with_prefix(scope: Scope, folder: Path) -> None:
    """A volume keeps its inode numbers inside a container; a copy of it does not."""
    inside = as_seen_inside(scope, folder)
    try:
        seen = commands.run(
            [*scope.command_prefix, "stat", "-Lc", "%i", "--", str(inside)],
            timeout=20,
            user=scope.user,
        )
    except Unreadable as error:
        raise Refused(f"command_prefix does not work: {error}") from None
    if seen.stdout.strip() != str(folder.stat().st_ino):
        said = f" ({seen.complaint})" if seen.status else ""
        raise Refused(f"{inside} behind command_prefix is not {folder}{said}")


class OwnersProgram:
    """A runtime's own CLI, run as the owner of its folder and aimed at that folder."""

    def __init__(
        self,
        scope: Scope,
        name: str,
        folder: Path,
        aim: Mapping[str, str],
        extra_paths: Sequence[Path] = (),
    ) -> None:
        """`aim` holds the variables that choose the folder; the program's others are dropped
        for a foreign home, since they describe the user's own."""
        require_live(scope)
        self.scope = scope
        self.name = name
        if scope.command_prefix:
            require_shared_with_prefix(scope, folder)
            self.user = scope.user
            self.env = commands.environment(self.user)
            settings = [f"{variable}={value}" for variable, value in aim.items()]
            self.argv = [*scope.command_prefix, "env", *settings, name]
            return
        self.user = owner_of(folder)
        commands.require_rights_of(self.user)
        without = [f"{name.upper()}_"] if scope.foreign or scope.place else []
        self.env = commands.environment(self.user, without) | {"HOME": str(scope.home), **aim}
        self.env["PATH"] = os.pathsep.join([self.env.get("PATH", ""), *map(str, extra_paths)])
        program = commands.which(name, self.env)
        if program is None:
            raise Refused(f"the {name} command is not on PATH")
        self.argv = [program]

    def run(self, *arguments: str, timeout: float = 300) -> commands.Finished:
        argv = [*self.argv, *arguments]
        return commands.run(argv, timeout=timeout, user=self.user, env=self.env)
