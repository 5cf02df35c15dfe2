"""Decodes what a newer host sent, in which some words and evidence blocks may be new to us."""

from contextlib import suppress
from typing import Any, cast, get_args

import msgspec
from msgspec import inspect

from notgreen.model.evidence import Block, Lines

_NOT_GREEN = ("unknown", "unreadable")
"""What stands in for a verdict, a diagnosis or a source's state that we do not know."""


def decode(text: bytes | msgspec.Raw, kind: Any) -> Any:
    try:
        return msgspec.json.decode(text, type=kind)
    except msgspec.ValidationError:
        known = _known(msgspec.json.decode(text), inspect.type_info(kind))
        return msgspec.json.decode(msgspec.json.encode(known), type=kind)


def as_lines(block: dict[str, Any]) -> Lines:
    """A block that cannot be drawn, as text: each field by name, and each item on a line."""
    lines = []
    for name, value in block.items():
        if isinstance(value, list | tuple):
            lines += [f"{name}:", *(f"  {_text(item)}" for item in value)]
        elif name not in ("type", "title"):
            lines.append(f"{name}: {_text(value)}")
    return Lines(_text(block.get("title") or block.get("type")), lines)


def _text(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def _known(value: Any, kind: inspect.Type) -> Any:
    match kind, value:
        case inspect.LiteralType(values=words), str() if value not in words:
            return next((word for word in _NOT_GREEN if word in words), value)
        case inspect.ListType(item_type=item), list():
            return [_known(each, item) for each in value]
        case inspect.StructType(fields=fields), dict():
            kinds = {field.encode_name: field.type for field in fields}
            return value | {name: _known(value[name], kinds[name]) for name in value.keys() & kinds}
        case inspect.UnionType(types=members), dict():
            for member in members:
                if isinstance(member, inspect.StructType):
                    if member.cls in get_args(Block):
                        return _block(value)
                    if member.tag in (None, value.get("type")):
                        return _known(value, member)
    return value


def _block(value: dict[str, Any]) -> Block:
    with suppress(msgspec.ValidationError):
        return cast(Block, msgspec.convert(value, Block))
    return as_lines(value)
