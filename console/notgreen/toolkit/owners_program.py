"""Makes sure that a fix reaches the program that owns the folder we read, and no other."""

import os
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import psutil

from notgreen.access import commands
from notgreen.access.accounts import account, owner_of
from notgreen.access.processes import alive, listeners
from notgreen.model.errors import Unreadable
from notgreen.model.fixes import Refused
from notgreen.model.platform import on_mac
from notgreen.readings.scope import Account, Scope

_ENTER_SECONDS = 45.0
_HARMLESS = ("PATH", "LANG", "LC_", "TZ", "USER", "LOGNAME", "XDG_RUNTIME_DIR")


def require_live(scope: Scope) -> None:
    if not scope.live:
        raise Refused("these are saved files: no running program serves them")


def listener(port: int) -> psutil.Process | None:
    """The process that listens on a local TCP port, if we may see it."""
    return next(filter(None, (alive(pid) for _, pid in listeners(port))), None)


def as_seen_inside(scope: Scope, path: Path) -> Path:
    """A path under the home, as the programs behind `command_prefix` know it."""
    if scope.enclosure:
        return scope.enclosure.inside(path) or path
    if scope.command_prefix and scope.original_home and path.is_relative_to(scope.home):
        return scope.original_home / path.relative_to(scope.home)
    return path


def prefix_user(scope: Scope) -> Account:
    """Who runs `command_prefix`. Under sudo the caller may have no right to the system's engine."""
    if scope.enclosure and scope.command_prefix == scope.enclosure.exec_prefix():
        return scope.enclosure.client_user or account(os.geteuid())
    return scope.user


def prefix_for(scope: Scope, folder: Path) -> tuple[str, ...]:
    """What runs a command beside that very folder. A volume keeps its inode numbers inside a
    container, and a copy of it does not."""
    inside, container = as_seen_inside(scope, folder), scope.enclosure
    if container and scope.command_prefix != container.exec_prefix():
        container = None  # our config has chosen another way in
    way = f"the container {container.name}" if container else "command_prefix"
    try:
        seen = commands.run(
            [*scope.command_prefix, "stat", "-Lc", "%i %u:%g", "--", str(inside)],
            timeout=_ENTER_SECONDS,
            user=prefix_user(scope),
        )
    except Unreadable as error:
        raise Refused(f"{way} does not work: {error}") from None
    if container and seen.status:
        raise Refused(f"nothing can be run in {way} now: {seen.complaint}")
    inode, _, owner = seen.stdout.strip().partition(" ")
    # On a Mac the engine runs in a virtual machine, which numbers shared files afresh.
    if inode != str(folder.stat().st_ino) and not (container and on_mac()):
        said = f" ({seen.complaint})" if seen.status else ""
        raise Refused(f"{inside} behind {way} is not {folder}{said}")
    return container.exec_prefix(owner) if container and not on_mac() else scope.command_prefix


def _program_inside(scope: Scope, name: str) -> list[str]:
    """An image may have its program only as the script that the container was started with."""
    command = scope.enclosure.command if scope.enclosure else ()
    for runtime, script in pairwise(command):
        if Path(runtime).name == "node" and script.endswith("js") and "gateway" in command:
            return [runtime, script]
    return [name]


def typed_program(scope: Scope, name: str) -> list[str]:
    """What a person types to run the command of this home, and not of their own."""
    user, words = scope.owner, [name]
    if container := scope.enclosure:
        user = container.client_user
        words = [container.client[0], "exec", container.name, *_program_inside(scope, name)]
    elif user:
        moved = scope.env | ({"HOME": str(scope.home)} if scope.home != user.home else {})
        settings = [
            f"{variable}={value}" for variable, value in moved.items() if variable != "PATH"
        ]
        words = [*["env"] * bool(settings), *settings, commands.which(name, scope.env) or name]
    return ["sudo", "-Hu", user.name, *words] if user and user.uid != scope.user.uid else words


def runner_of(scope: Scope, folder: Path) -> Account:
    """An account chooses its own PATH and variables, so its program never runs as another."""
    return scope.owner if scope.owner and scope.owner.uid else owner_of(folder)


def environment_for(
    scope: Scope, user: Account | None = None, without: Sequence[str] = ()
) -> dict[str, str]:
    """What this home's programs are started with."""
    env = commands.environment(user or scope.account, without)
    if not scope.owner:
        return env
    if scope.owner.uid != scope.user.uid:  # our keys are not that account's
        env = {name: value for name, value in env.items() if name.startswith(_HARMLESS)}
    path = os.pathsep.join(filter(None, (scope.env.get("PATH"), env.get("PATH"))))
    return env | scope.env | {"HOME": str(scope.home), "PATH": path}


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
            prefix, self.user = prefix_for(scope, folder), prefix_user(scope)
            self.env = commands.environment(self.user)
            settings = [f"{variable}={value}" for variable, value in aim.items()]
            self.argv = [*prefix, "env", *settings, *_program_inside(scope, name)]
            return
        self.user = runner_of(scope, folder)
        commands.require_rights_of(self.user)
        without = [f"{name.upper()}_"] if scope.foreign or scope.place else []
        self.env = environment_for(scope, self.user, without) | {"HOME": str(scope.home), **aim}
        self.env["PATH"] = os.pathsep.join([self.env.get("PATH", ""), *map(str, extra_paths)])
        program = commands.which(name, self.env)
        if program is None:
            raise Refused(f"the {name} command is not on PATH")
        self.argv = [program]

    def run(self, *arguments: str, timeout: float = 300) -> commands.Finished:
        argv = [*self.argv, *arguments]
        return commands.run(argv, timeout=timeout, user=self.user, env=self.env)
