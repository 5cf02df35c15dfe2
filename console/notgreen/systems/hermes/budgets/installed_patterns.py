"""Reads the scanner's patterns from the Hermes that is installed. Its code is parsed, never run."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from msgspec import Struct

from notgreen.access import commands, files, tracking
from notgreen.access.shapes import dig
from notgreen.model.errors import Unreadable
from notgreen.readings.scope import Scope
from notgreen.systems.hermes.install import Install
from notgreen.toolkit.owners_program import environment_for

_MODULE = "tools/threat_patterns.py"
_MAX_BYTES = 1_000_000
_PROGRAM_IN_SCRIPT = re.compile(r"(/[^\s\"']+/bin/)(?:hermes|python)")


class Pattern(Struct):
    name: str
    regex: str
    only_in_memories: bool


class Patterns(Struct):
    phrases: list[Pattern]
    invisible: str
    scanned_chars: int | None
    installed_at: float


def installed_patterns(scope: Scope, install: Install) -> Patterns:
    """Raises `Unreadable` with the reason."""
    for folder in _code_folders(scope, install):
        with tracking.unwatched():
            found = None
            with suppress(Unreadable):
                found = files.status(folder / _MODULE)
        if found:
            tracking.watch(folder / _MODULE)
            return _parsed(folder / _MODULE, found.st_mtime)
    raise Unreadable("Hermes's own code was not found on this machine")


def _code_folders(scope: Scope, install: Install) -> Iterator[Path]:
    """That of the gateway that last ran comes first, since a box may have several."""
    argv = None
    with suppress(Unreadable), tracking.unwatched():
        argv = dig(files.read_json(install.home / "gateway_state.json"), "argv")
    if isinstance(argv, list) and argv:
        yield from _near(scope.locate(str(argv[0])))
    yield install.root / "hermes-agent"
    yield from _near(install.root / "hermes-agent/venv/bin/hermes")
    yield from _near(scope.home / ".local/bin/hermes")
    on_path = commands.which("hermes", environment_for(scope))
    if on_path and not scope.command_prefix:
        yield from _near(Path(on_path))


def _near(launcher: Path) -> list[Path]:
    """Where the code is for a script in a virtual environment, in a checkout, or leading to one."""
    folders: list[Path] = []
    with suppress(Unreadable, OSError, ValueError, RuntimeError):
        with files.opened(launcher) as file:
            script = file.read(2000).decode("utf-8", "replace")
        named = [Path(folder).parent for folder in _PROGRAM_IN_SCRIPT.findall(script)]
        for prefix in (launcher.resolve().parent.parent, *named):
            folders += [*sorted(prefix.glob("lib/python*/*-packages")), prefix, prefix.parent]
    return folders


@lru_cache(2)
def _parsed(path: Path, installed_at: float) -> Patterns:
    try:
        known = _constants(ast.parse(files.read_bytes(path, _MAX_BYTES) or b""))
        reach = {"all": False, "context": False, "strict": True}
        phrases = [
            Pattern(str(name), re.compile(regex).pattern, reach[used_for])
            for regex, name, used_for in known["_PATTERNS"]
        ]
        invisible = "".join(known["INVISIBLE_CHARS"])
        return Patterns(
            phrases, invisible, int(known.get("MAX_SCAN_CHARS", 0)) or None, installed_at
        )
    except (SyntaxError, ValueError, TypeError, KeyError, RecursionError, OverflowError, re.error):
        raise Unreadable(f"{path} is not in a form that notgreen knows") from None


def _constants(module: ast.Module) -> dict[str, Any]:
    known: dict[str, Any] = {}
    for statement in module.body:
        match statement:
            case (
                ast.Assign(targets=[ast.Name(name)], value=value)
                | ast.AnnAssign(target=ast.Name(name), value=value)
            ):
                with suppress(ValueError, KeyError):
                    known[name] = _value(value, known)
    return known


def _value(node: ast.expr | None, known: dict[str, Any]) -> Any:
    """`ast.literal_eval` knows neither f-strings nor names."""
    match node:
        case ast.Constant(value):
            return value
        case ast.Name(name):
            return known[name]
        case ast.JoinedStr(parts):
            return "".join(str(_value(part, known)) for part in parts)
        case ast.FormattedValue(inner) | ast.Call(ast.Name("frozenset"), [inner]):
            return _value(inner, known)
        case ast.List(items) | ast.Tuple(items) | ast.Set(items):
            return [_value(item, known) for item in items]
    raise ValueError("not plain data")
