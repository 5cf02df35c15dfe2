"""Reads `openclaw.json` as OpenClaw does: JSON5, with `$include` and `${VARIABLE}`."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyjson5

from notgreen.access import files, tracking
from notgreen.access.env_files import read_dotenv
from notgreen.access.shapes import dig
from notgreen.model.errors import Unreadable
from notgreen.readings.scope import Scope
from notgreen.text.redaction import secrets_in

MAX_INCLUDE_DEPTH = 10
MAX_NESTING = 100
_MAX_BYTES = 16_000_000
_VARIABLE = re.compile(r"\$(\$?)\{([A-Z_][A-Z0-9_]*)\}")


def read_settings(
    scope: Scope, path: Path, state_dir: Path, tilde: tuple[str, str]
) -> dict[str, Any] | None:
    """`tilde` is a start of paths, such as `~/`, and what it stands for."""
    if not files.exists(path):
        return None
    raw = _read(scope, path, ())
    if not isinstance(raw, dict):
        raise Unreadable(f"{path}: unknown format: not an object")
    declared = (raw.get("env"), dig(raw, "env", "vars"))
    variables = {
        **{name: text for each in declared if type(each) is dict for name, text in each.items()},
        **read_dotenv(state_dir / ".env"),
        **scope.env,
    }
    settings: dict[str, Any] = _substitute(raw, variables, tilde)
    tracking.hide(secret for secret in secrets_in(settings) if not _VARIABLE.fullmatch(secret))
    return settings


def merged(base: Any, over: Any) -> Any:
    """`over` laid on `base`, key by key."""
    if isinstance(base, dict) and isinstance(over, dict):
        return base | {key: merged(base.get(key), value) for key, value in over.items()}
    return over


def _read(scope: Scope, path: Path, includers: tuple[Path, ...]) -> Any:
    if path in includers or len(includers) > MAX_INCLUDE_DEPTH:
        raise Unreadable(f"{path}: $include goes in a circle or over {MAX_INCLUDE_DEPTH} deep")
    text = files.read_text(path, _MAX_BYTES)
    if text is None:
        raise Unreadable(f"{path}: included, but not there")
    try:
        value = pyjson5.decode(text, maxdepth=MAX_NESTING)
    except pyjson5.Json5NestingTooDeep:
        raise Unreadable(f"{path}: nested over the limit of {MAX_NESTING}") from None
    except pyjson5.Json5Exception as error:
        near = re.search(r"near (\d+)", str(error.message))
        line = f" near line {text.count(chr(10), 0, int(near[1])) + 1}" if near else ""
        raise Unreadable(f"{path}: not valid JSON5{line}") from None
    return _expand(scope, value, (*includers, path))


def _expand(scope: Scope, value: Any, chain: tuple[Path, ...]) -> Any:
    if isinstance(value, list):
        return [_expand(scope, item, chain) for item in value]
    if not isinstance(value, dict):
        return value
    own = {key: _expand(scope, item, chain) for key, item in value.items() if key != "$include"}
    if "$include" not in value:
        return own
    names = value["$include"]
    included: Any = {}
    for name in names if isinstance(names, list) else [names]:
        included = _joined(included, _read(scope, scope.locate(name, chain[-1].parent), chain))
    return _joined(included, own) if own else included


def _joined(base: Any, over: Any) -> Any:
    """Like `merged`, but includes add to each other's lists."""
    if isinstance(base, dict) and isinstance(over, dict):
        return base | {key: _joined(base.get(key), value) for key, value in over.items()}
    return base + over if isinstance(base, list) and isinstance(over, list) else over


def _substitute(value: Any, variables: Mapping[str, Any], tilde: tuple[str, str]) -> Any:
    def expand(match: re.Match[str]) -> str:
        return match[0][1:] if match[1] else str(variables.get(match[2]) or match[0])

    if isinstance(value, str):
        return _VARIABLE.sub(expand, value.replace(*tilde, 1) if value.startswith("~") else value)
    if isinstance(value, list):
        return [_substitute(item, variables, tilde) for item in value]
    if isinstance(value, dict):
        return {key: _substitute(item, variables, tilde) for key, item in value.items()}
    return value
