"""Reads the config file, with errors that name the file and the key."""

import codecs
import re
import tomllib
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from notgreen.config import Config
from notgreen.config.base import Seconds, Section
from notgreen.config.own_file import read_start

T = TypeVar("T", bound=Section)

MAX_BYTES = 1_000_000


class ConfigError(Exception):
    pass


def load_config(path: Path, *, required: bool) -> Config:
    try:
        raw = read_start(path, MAX_BYTES + 1)
    except OSError as error:
        if isinstance(error, FileNotFoundError) and not required:
            return Config()
        raise ConfigError(f"{path}: {error.strerror}") from None
    if len(raw) > MAX_BYTES:
        raise ConfigError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes")
    try:
        return parse_bytes(raw)
    except ConfigError as error:
        raise ConfigError(f"{path}: {error}") from None


def parse_bytes(raw: bytes) -> Config:
    utf16 = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return parse_config(raw.decode("utf-16" if utf16 else "utf-8-sig"))
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise ConfigError(f"line {line} is not UTF-8; save the file as UTF-8") from None


def parse_config(text: str) -> Config:
    return parse_table(text, Config)


def parse_table(text: str, kind: type[T]) -> T:
    try:
        return shaped_as(tomllib.loads(text), kind)
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"not valid TOML: {error}") from None
    except RecursionError:
        raise ConfigError("nested too deeply") from None


def shaped_as(table: object, kind: type[T]) -> T:
    try:
        return msgspec.convert(table, kind, dec_hook=_decode)
    except msgspec.ValidationError as error:
        raise ConfigError(_explain(str(error), kind)) from None


def _decode(kind: type, value: object) -> Any:
    if kind is Seconds:
        return Seconds.parse(value)
    raise NotImplementedError


def _explain(error: str, top: type[Section]) -> str:
    message, _, where = error.partition(" - at `$.")
    where = where.rstrip("`")
    if named := re.fullmatch(r"Object (contains unknown|missing required) field `(.*)`", message):
        key = f"{where}.{named[2]}".lstrip(".")
        if named[1] == "missing required":
            return f"{key}: this key is required"
        import difflib

        close = difflib.get_close_matches(named[2], _keys_at(where, top), n=1)
        return f"{key}: unknown key" + (f"; did you mean {close[0]}?" if close else "")
    if message == "Expected `array`, got `object`":
        message = f"write [[{where}]] with double brackets"
    elif message == "Expected `object`, got `array`":
        message = f"write [{where}] with single brackets"
    return f"{where}: {message}" if where else message


def _keys_at(where: str, top: type[Section]) -> list[str]:
    fields = {field.encode_name: field.type for field in msgspec.structs.fields(top)}
    for name in re.findall(r"[a-z_]+", where):
        kind = fields.get(name)
        while inner := getattr(kind, "__args__", None):
            kind = inner[0]
        if not (isinstance(kind, type) and issubclass(kind, msgspec.Struct)):
            return []
        fields = {field.encode_name: field.type for field in msgspec.structs.fields(kind)}
    return list(fields)
