"""Every key with its default and meaning, taken from where it is declared."""

import ast
import inspect
import json
import typing
from collections.abc import Iterator
from itertools import pairwise

import msgspec
from msgspec import Struct

from notgreen.config import Config
from notgreen.config.base import Seconds, Section


class Key(Struct):
    name: str
    default: str
    """As TOML; empty if it has none."""
    required: bool
    meaning: str


class Table(Struct):
    heading: str
    """As TOML, such as "[[ignore]]"; empty for the keys at the top of the file."""
    meaning: str
    keys: list[Key]


def tables() -> list[Table]:
    found = [Table("", "", [key for key in keys_of(Config) if key.name != "keys"])]
    for field in msgspec.structs.fields(Config):
        repeated = typing.get_origin(field.type) is tuple
        kind = typing.get_args(field.type)[0] if repeated else field.type
        if _is_section(kind):
            heading = f"[[{field.name}]]" if repeated else f"[{field.name}]"
            found.append(Table(heading, _one_line(kind.__doc__ or ""), list(keys_of(kind))))
            found[0].keys = [key for key in found[0].keys if key.name != field.name]
    return found


def keys_of(kind: type[Section]) -> Iterator[Key]:
    meanings: dict[str, str] = {}
    for ancestor in filter(_is_section, reversed(kind.__mro__)):
        (declaration,) = ast.parse(inspect.getsource(ancestor)).body
        assert isinstance(declaration, ast.ClassDef)
        for statement in pairwise(declaration.body):
            match statement:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    meanings[name] = _one_line(text)
    for field in msgspec.structs.fields(kind):
        default = field.default_factory() if callable(field.default_factory) else field.default
        meaning = meanings.get(field.name, "")
        if choices := [json.dumps(choice) for choice in _choices(field.type)]:
            meaning += f" Choose from {', '.join(choices[:-1])} or {choices[-1]}."
        yield Key(field.name, _as_toml(default), field.required, meaning)


def _choices(kind: object) -> list[object]:
    if typing.get_origin(kind) is typing.Literal:
        return [choice for choice in typing.get_args(kind) if choice != ""]
    return [choice for inner in typing.get_args(kind) for choice in _choices(inner)]


def _is_section(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, Section)


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _as_toml(value: object) -> str:
    if isinstance(value, Seconds):
        for length, unit in ((86400, "d"), (3600, "h"), (60, "m"), (1, "s")):
            if value >= length and value % length == 0:
                return f'"{value // length:.0f}{unit}"'
        return f'"{value * 1000:.0f}ms"'
    return json.dumps(value) if isinstance(value, str | int | float | tuple | dict) else ""
