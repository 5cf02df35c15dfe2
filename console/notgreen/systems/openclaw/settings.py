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
from notgreen.readings.setup import Rejection
from notgreen.text.redaction import secrets_in
from notgreen.toolkit.setup.config_files import Malformed

MAX_INCLUDE_DEPTH = 10
MAX_NESTING = 100
_MAX_BYTES = 16_000_000
_VARIABLE = re.compile(r"\$(\$?)\{([A-Z_][A-Z0-9_]*)\}")


def read_settings(
    scope: Scope, path: Path, state_dir: Path, tilde: tuple[str, str], instead: str | None = None
) -> dict[str, Any] | None:
    """`tilde` is a start of paths, such as `~/`, and what it stands for. `instead` is a text to
    take for the file's."""
    text = files.read_text(path, _MAX_BYTES) if instead is None else instead
    if text is None:
        return None
    raw = parse_settings(scope, path, text, [])
    declared = (raw.get("env"), dig(raw, "env", "vars"))
    variables = {
        **{name: text for each in declared if type(each) is dict for name, text in each.items()},
        **read_dotenv(state_dir / ".env"),
        **scope.env,
    }
    settings: dict[str, Any] = _substitute(raw, variables, tilde)
    tracking.hide(secret for secret in secrets_in(settings) if not _VARIABLE.fullmatch(secret))
    return settings


def parse_settings(scope: Scope, path: Path, text: str, included: list[Path]) -> dict[str, Any]:
    """With no variable filled in. The files that it includes are added to `included`."""
    raw = _parse(scope, text, (path,), included)
    if not isinstance(raw, dict):
        raise Malformed(path, Rejection(syntax="is not an object"))
    return raw


def merged(base: Any, over: Any) -> Any:
    """`over` laid on `base`, key by key."""
    if isinstance(base, dict) and isinstance(over, dict):
        return base | {key: merged(base.get(key), value) for key, value in over.items()}
    return over


def _include(scope: Scope, path: Path, chain: tuple[Path, ...], included: list[Path]) -> Any:
    if path in chain or len(chain) > MAX_INCLUDE_DEPTH:
        syntax = f"is included in a circle or over {MAX_INCLUDE_DEPTH} deep"
        raise Malformed(path, Rejection(syntax=syntax, file=str(path)))
    text = files.read_text(path, _MAX_BYTES)
    if text is None and scope.foreign:  # it may lie outside what was copied or mounted
        raise Unreadable(f"{path}: included, but not there")
    if text is None:
        raise Malformed(path, Rejection(syntax="is not there", file=str(path)))
    included.append(path)
    return _parse(scope, text, (*chain, path), included)


def _parse(scope: Scope, text: str, chain: tuple[Path, ...], included: list[Path]) -> Any:
    path = chain[-1]
    try:
        value = pyjson5.decode(text, maxdepth=MAX_NESTING)
    except pyjson5.Json5NestingTooDeep:
        raise Unreadable(f"{path}: nested over the limit of {MAX_NESTING}") from None
    except pyjson5.Json5Exception as error:
        near = re.search(r"near (\d+)", str(error.message))
        cut_short = isinstance(error, pyjson5.Json5EOF)
        line = text.count(
            "\n", 0, len(text.rstrip()) if cut_short or not near else int(near[1]) - 1
        )
        file = str(path) if len(chain) > 1 else ""
        rejection = Rejection(syntax="is not valid JSON5", line=line + 1, file=file)
        raise Malformed(path, rejection) from None
    return _expand(scope, value, chain, included)


def _expand(scope: Scope, value: Any, chain: tuple[Path, ...], included: list[Path]) -> Any:
    if isinstance(value, list):
        return [_expand(scope, item, chain, included) for item in value]
    if not isinstance(value, dict):
        return value
    own = {
        key: _expand(scope, item, chain, included)
        for key, item in value.items()
        if key != "$include"
    }
    if "$include" not in value:
        return own
    names = value["$include"]
    joined: Any = {}
    for name in names if isinstance(names, list) else [names]:
        path = scope.locate(name, chain[-1].parent)
        joined = _joined(joined, _include(scope, path, chain, included))
    return _joined(joined, own) if own else joined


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
