"""CLAUDE.md and the files that it imports. They load whole, with a warning when large."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from notgreen.access import files
from notgreen.model.errors import Unreadable
from notgreen.readings.budgets import BudgetFile
from notgreen.readings.calls import call
from notgreen.readings.scope import Scope
from notgreen.systems.claude_code.install import SYSTEM, USER, Install
from notgreen.text.counting import utf16_length
from notgreen.toolkit.budgets.editing import Editable, EditBudget
from notgreen.toolkit.budgets.encodings import with_encoding_checked
from notgreen.toolkit.budgets.prompt_files import MAX_FILE_BYTES, Loaded, PromptFile, unjudged

WARN_CHARS = 40_000
_MAX_HOPS = 5
_PROJECT_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_IMPORT = re.compile(r"(?<!\S)@([\w~./][^\s#]*)")


def read_user_files(scope: Scope, install: Install) -> list[Loaded]:
    return list(_Reader(scope, USER, install.folder, set()).read(install.folder / "CLAUDE.md"))


def read_project_files(scope: Scope, install: Install, mount: str) -> list[Loaded]:
    loaded: list[Loaded] = []
    for owner, folder in install.projects[mount].items():
        reader = _Reader(scope, owner, folder, {install.folder / "CLAUDE.md"})
        loaded += [file for name in _PROJECT_FILES for file in reader.read(folder / name)]
    return loaded


class _Reader:
    def __init__(self, scope: Scope, owner: str, folder: Path, seen: set[Path]) -> None:
        self._scope, self._owner, self._folder, self._seen = scope, owner, folder, seen

    def read(self, path: Path, hops: int = 0) -> Iterator[Loaded]:
        # Most of what follows an @ is a name or a decorator, not a file.
        if path in self._seen or hops > _MAX_HOPS or (hops and not os.path.isfile(path)):
            return
        self._seen.add(path)
        inside = path.is_relative_to(self._folder)
        subject = str(path.relative_to(self._folder)) if inside else path.name
        try:
            raw = files.read_bytes(path, MAX_FILE_BYTES)
        except Unreadable as error:
            yield unjudged(SYSTEM, self._owner, subject, error)
            return
        if raw is None:
            return
        text = raw.decode("utf-8-sig", "replace")
        target = Editable(path=path, counting="utf16", cap=WARN_CHARS)
        reading = BudgetFile(
            system=SYSTEM,
            owner=self._owner,
            subject=subject,
            path=str(path),
            used=utf16_length(text),
            cap=WARN_CHARS,
            injected=utf16_length(text),
            overflow="warn",
            counted=f"its characters; Claude Code warns above {WARN_CHARS:,}",
            seen_by=["every session" if self._owner == USER else f"sessions in {self._owner}"],
            offers={"compact": call(EditBudget, target)},
        )
        yield with_encoding_checked(PromptFile(reading, text, []), raw)
        for name in _IMPORT.findall(_CODE.sub("", text)):
            imported = os.path.normpath(self._scope.locate(name, path.parent))
            yield from self.read(Path(imported), hops + 1)
