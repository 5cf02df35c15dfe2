"""Which files a service needs in order to start, and whether they are there."""

import os
import re
import shlex
import stat
from pathlib import Path, PurePosixPath

from msgspec import Struct

from notgreen.access import files
from notgreen.access.mount_table import MountEntry, mount_of
from notgreen.model.errors import Unreadable
from notgreen.readings.units import MissingPath
from notgreen.toolkit.systemd.client import Command, Properties

_INTERPRETER = re.compile(
    r"(ba|da|z|k)?sh|python[\d.]*|pypy\d*|node(js)?|bun|deno|tsx|ts-node|ruby|perl|php[\d.]*|java|uv"
)
_WRAPPERS = ("env", "exec", "nohup", "nice")
_WRAPPERS_OPTION = re.compile(r"-i|-n|-?n?\d+")
_CD = re.compile(r"cd +(/[\w./@+-]+) *&&(.*)")
_NO_SCRIPT = re.compile(r"-[a-zA-Z]?[cem]|--eval|--print")
_SCRIPT = re.compile(r"\.([cm]?[jt]s|py|sh|bash|rb|pl|php|jar)$")
_EXPANDED_LATER = re.compile(r"[$*?`~=]|://")
_SEARCH_PATH = ("/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin")
_MOST_LINKS = 40


class Need(Struct, frozen=True):
    role: str
    paths: tuple[str, ...]
    """Any one of them will do. The first is named if none is there."""


class OnRemoteMount(Exception):
    """Looking further could hang. The argument is the mount's path."""


def needs(unit: Properties, home: Path) -> list[Need]:
    """In the order in which a start would miss them."""
    if unit["RootDirectory"] or unit["RootImage"]:
        return []  # its paths are those of another tree
    written = unit["WorkingDirectory"]
    optional, folder = written.startswith("!"), written.lstrip("!")
    found = [Need("working directory", (folder,))] if folder[:1] == "/" and not optional else []
    base = folder if folder[:1] == "/" else "" if folder else str(home)
    before = [command for command in unit["ExecStartPre"] if not command.ignores_failure]
    for command in [*before, *unit["ExecStart"]]:
        if command.path.startswith("/"):
            found.append(Need("program", (command.path,)))
        else:
            found.append(Need("program", tuple(f"{d}/{command.path}" for d in _SEARCH_PATH[::-1])))
        found += scripts_of(command, base)
    return found


def scripts_of(command: Command, base: str) -> list[Need]:
    """What an interpreter or a wrapper is told to run, relative to the folder `base`."""
    return _scripts(command, [command.path, *command.argv[1:]], base)


def _scripts(command: Command, words: list[str], base: str) -> list[Need]:
    while words and _only_wraps(words[0]):
        words = words[1:]
    if not words:
        return []
    program, arguments = PurePosixPath(words[0]).name, words[1:]
    if not _INTERPRETER.fullmatch(program):
        # Another program's arguments may be paths in a container, or files that it will create.
        wrapped = words[0] != command.path and words[0].startswith("/")
        return _need("program", command, words, base) if wrapped else []
    for index, word in enumerate(arguments):
        if program.endswith("sh") and re.fullmatch(r"-[a-z]*c", word):
            return _of_shell(command, " ".join(arguments[index + 1 :]), base)
        if _NO_SCRIPT.fullmatch(word) and not program.endswith("sh"):
            return []
        if word.startswith("-") or word == "run":
            continue
        if _SCRIPT.search(word) or (index == 0 and ("/" in word or program.endswith("sh"))):
            return _need("script", command, arguments[index:], base)
        if index == 0 or not arguments[index - 1].startswith("-"):
            return []
    return []


def _only_wraps(word: str) -> bool:
    is_option = "=" in word or bool(_WRAPPERS_OPTION.fullmatch(word))
    return is_option or PurePosixPath(word).name in _WRAPPERS


def _of_shell(command: Command, script: str, base: str) -> list[Need]:
    if moved := _CD.match(script):
        return [Need("working directory", (moved[1],)), *_of_shell(command, moved[2], moved[1])]
    return _scripts(command, _first_command(script), base)


def _first_command(script: str) -> list[str]:
    try:
        return shlex.split(re.split(r"[;&|<>]", script)[0])
    except ValueError:
        return []


def _need(role: str, command: Command, words: list[str], base: str) -> list[Need]:
    if _EXPANDED_LATER.search(words[0]) or not (base or words[0].startswith("/")):
        return []
    most = len(words) if command.split_blindly else 1
    spellings = [" ".join(words[:count]) for count in range(1, most + 1)]
    spellings.sort(key=lambda text: not _SCRIPT.search(text) or bool(re.search(" [-/]", text)))
    return [Need(role, tuple(str(PurePosixPath(base, text)) for text in spellings))]


def first_missing(wanted: list[Need], mounts: list[MountEntry]) -> MissingPath | None:
    """Raises `OnRemoteMount` instead of touching one of those among `mounts`."""
    for need in wanted:
        present = next((path for path in need.paths if exists(path, mounts)), None)
        if present is None:
            return MissingPath(need.paths[0], need.role)
        interpreter = need.role == "program" and _interpreter_of(Path(present))
        if interpreter and not exists(interpreter, mounts):
            return MissingPath(interpreter, "interpreter")
    return None


def exists(path: str, mounts: list[MountEntry]) -> bool:
    """Followed one name at a time, since a link may lead on to a remote mount. What we may not
    see is taken to be there."""
    reached, ahead, links = "/", path.split("/"), 0
    remote = {mount.path for mount in mounts if mount.remote} - {"/"}
    while ahead and links <= _MOST_LINKS:
        step = os.path.normpath(os.path.join(reached, ahead.pop(0)))
        # The way into a mount leads through its own path.
        if step in remote and (mount := mount_of(step, mounts)) and mount.remote:
            raise OnRemoteMount(mount.path)
        try:
            if stat.S_ISLNK(os.lstat(step).st_mode):
                target, links = os.readlink(step), links + 1
                step, ahead = "/" if target[0] == "/" else reached, target.split("/") + ahead
        except (FileNotFoundError, NotADirectoryError):
            return False
        except OSError:
            return True
        reached = step
    return not ahead


def _interpreter_of(program: Path) -> str:
    try:
        with files.opened(program) as file:
            shebang = re.match(rb"#![ \t]*(/[^ \t\n]+)", file.read(256))
    except Unreadable:
        return ""
    return shebang[1].decode("utf-8", "replace") if shebang else ""
