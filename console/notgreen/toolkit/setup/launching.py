"""What an extension would find when its program starts it: variables and other programs."""

import re
import shlex
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import psutil
from msgspec import Struct

from notgreen.access import commands, files, tracking
from notgreen.model.errors import Unreadable
from notgreen.readings.scope import Scope
from notgreen.readings.setup import Status
from notgreen.toolkit.owners_program import environment_for
from notgreen.toolkit.setup.config_files import changed_at

_RUNS_A_SCRIPT = re.compile(r"(ba|z)?sh|python[\d.]*|node|bun|npx|uvx?|run|env|-.*|\w+=.*")

_HOME = re.compile(r"^\$\{?HOME\}?/")
_WHOLE_PATH = re.compile(r"~?/[\w./@+-]+")


class Surroundings(Struct):
    variables: dict[str, str]
    certain: bool = False
    """They are those of the running process. Otherwise it may be started with others."""

    def has_program(self, name: str) -> bool | None:
        """None where the programs of that machine are out of sight."""
        if "PATH" not in self.variables:
            return None
        return commands.which(name, self.variables) is not None

    def surely_lacks(self, program: object) -> bool:
        if not isinstance(program, str) or not re.fullmatch(r"/[\w./@+-]+|[\w.@+-]+", program):
            return False
        return (self.certain or program[0] == "/") and self.has_program(program) is False


def surroundings_of(
    scope: Scope, process: psutil.Process | None, declared: Mapping[str, str]
) -> Surroundings:
    """`declared` are the variables that the program reads from its own files."""
    if scope.foreign or not scope.live:
        return Surroundings({name: text for name, text in declared.items() if name != "PATH"})
    with suppress(psutil.Error):
        if process and "PATH" in (inherited := process.environ()):
            # The runtimes add the folders of per-user installs, as we do.
            path = f"{inherited['PATH']}:{environment_for(scope)['PATH']}"
            return Surroundings({**declared, **inherited, "PATH": path}, certain=True)
    return Surroundings({**declared, **environment_for(scope)})


def words_of(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError:
        return command.split()


def hook_name(event: str, command: str) -> str:
    """By its event and script. The arguments may hold secrets."""
    script = _script_of(command).split() or [""]
    return f"{event} {Path(script[0]).name[:40]}".strip()


def lost_script(scope: Scope, command: str) -> Status | None:
    """Python exits 2 on a script that is gone, which a runtime takes for the hook's own "no"."""
    script = _HOME.sub("~/", _script_of(command))
    if scope.live and not scope.foreign and _WHOLE_PATH.fullmatch(script) and "||" not in command:
        with suppress(Unreadable):
            if not files.exists(scope.locate(script)):
                remedy = "Put it back, or correct the hook. It may be blocking what it guards."
                return Status("not-loaded", f"runs {script}, which is missing", remedy=remedy)
    return None


def _script_of(command: str) -> str:
    words = words_of(command)
    return next((word for word in words if not _RUNS_A_SCRIPT.fullmatch(Path(word).name)), "")


def script_changed_at(scope: Scope, command: str) -> float:
    """When a file of the home that the command names was last changed; 0 if it names none."""
    times = [0.0]
    for word in words_of(command)[:3]:
        path = scope.locate(_HOME.sub("~/", word))
        if "/" in word and path.is_relative_to(scope.home):
            with suppress(Unreadable), tracking.unwatched():
                if (found := files.status(path)) and changed_at(scope, path):
                    times.append(max(found.st_mtime, found.st_ctime * (not scope.foreign)))
    return max(times)
