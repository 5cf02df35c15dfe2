"""Skills: folders with a SKILL.md, which begins with front matter."""

import re
import stat
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from msgspec import Struct

from notgreen.access import files
from notgreen.model.errors import Unreadable
from notgreen.readings.scope import Scope
from notgreen.toolkit.setup.config_files import changed_at

_DEPTH = 6
_HEAD_BYTES = 32_000
_NOT_SEARCHED = ("node_modules", "venv", "site-packages", "__pycache__")
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)^---", re.DOTALL | re.MULTILINE)
_FIELD = re.compile(r"""^["']?(\w[\w-]*)["']?[ \t]*:(.*(?:\n(?!["']?\w).*)*)""", re.MULTILINE)
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class Described(Struct):
    """A skill, or a hook that is described as one is."""

    path: Path
    fields: dict[str, Any]
    changed_at: float
    """0 where that cannot be told."""
    unreadable: str = ""

    @property
    def name(self) -> str:
        name = self.fields.get("name")
        return (name.strip() if isinstance(name, str) else "") or self.path.parent.name


def described_under(
    scope: Scope, root: Path, file: str = "SKILL.md", depth: int = _DEPTH
) -> Iterator[Described]:
    """In groups of any depth. One that cannot be read says why, beside its neighbours."""
    for folder in files.list_dir(root) if depth else ():
        if folder.name.startswith(".") or folder.name in _NOT_SEARCHED:
            continue
        try:
            found = files.status(folder, watch=False)
            if not found or not stat.S_ISDIR(found.st_mode):
                continue
            if files.exists(path := folder / file):
                # One that was moved or unpacked here keeps the older time of its file.
                arrived = found.st_ctime if scope.live and not scope.foreign else 0.0
                at = max(changed_at(scope, path) or 0.0, arrived)
                yield Described(path, _front_matter(path), at)
            else:
                yield from described_under(scope, folder, file, depth - 1)
        except Unreadable as error:
            yield Described(folder / file, {}, 0.0, str(error))


def _front_matter(path: Path) -> dict[str, Any]:
    with files.opened(path) as file:
        text = "\n".join(file.read(_HEAD_BYTES).decode("utf-8-sig", "replace").splitlines())
    block = _FRONT_MATTER.match(text)
    return {key: _value(written) for key, written in _FIELD.findall(block[1] if block else "")}


def _value(written: str) -> Any:
    """The runtimes take a field that is not YAML, such as a text with a colon, as it stands."""
    try:
        return yaml.load(f"value: {written}", _LOADER)["value"]
    except (yaml.YAMLError, ValueError, RecursionError):
        return written.strip()


def names_in(value: object) -> list[str]:
    """A list of names, which may be written as one name."""
    listed = value if isinstance(value, list) else [value]
    return [each.strip() for each in listed if isinstance(each, str) and each.strip()]


def is_for_another_system(systems: list[str]) -> bool:
    ours = {sys.platform, "macos" if sys.platform == "darwin" else ""}
    return bool(systems) and not ours.intersection(name.lower() for name in systems)
