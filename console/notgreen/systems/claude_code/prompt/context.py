"""The settings, repository and records that decide what a session in one folder loads."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from notgreen.access import files, tracking
from notgreen.access.shapes import dig
from notgreen.model.errors import Unreadable
from notgreen.readings.budgets import LeftOut
from notgreen.readings.scope import Scope
from notgreen.systems.claude_code.install import USER, Install
from notgreen.systems.claude_code.prompt.projects import Project
from notgreen.systems.claude_code.prompt.records import Record, Recorded, record_in
from notgreen.systems.claude_code.settings import settings_in_effect

MANAGED = Path("/etc/claude-code")
_RECORDS = 3
"""One session with odd flags must not speak for a project."""
_YES, _NO = ("1", "true", "yes", "on"), ("0", "false", "no", "off")
_SMALL_WINDOW = re.compile(r"claude-(?:[a-z]+-)?(?:3|4(?!-[7-9]\b))\b")
_WORKTREE = re.compile(r"gitdir: (.+)/\.git/worktrees/[^/]+")


class Context:
    def __init__(self, scope: Scope, install: Install, project: Project) -> None:
        self.scope, self.install, self.project = scope, install, project
        self.folder = scope.locate(project.stored) if project.stored else None
        self.above: dict[Path, str] = {}
        """The folder and those above it, nearest first, each as Claude Code would write it."""
        if self.folder:
            stored = Path(project.stored)
            pairs = zip(_upwards(self.folder), _upwards(stored), strict=False)
            top = scope.home if scope.foreign and self.folder.is_relative_to(scope.home) else "/"
            self.above = {here: str(there) for here, there in pairs if here.is_relative_to(top)}
        self.checkout = next((each for each in self.above if os.path.exists(each / ".git")), None)
        self.root = self._root()
        """The repository that memory and approvals go by, as Claude Code would write it."""
        self._layers = {path: settings_in_effect(path) for path in self._settings_files()}

    def _root(self) -> str:
        if not self.checkout:
            return self.project.stored
        with suppress(Unreadable), tracking.unwatched():
            link = os.path.isfile(self.checkout / ".git") and files.read_text(
                self.checkout / ".git", 4096
            )
            if main := _WORKTREE.fullmatch((link or "").strip()):
                return os.path.normpath(Path(self.above[self.checkout], main[1]))
        return self.above[self.checkout]

    def _settings_files(self) -> list[Path]:
        """The one that wins comes first."""
        paths = [] if self.scope.foreign else [MANAGED / "managed-settings.json"]
        if self.folder:
            roots = (self.scope.locate(self.root), self.folder)
            paths += [root / ".claude/settings.local.json" for root in roots]
            paths.append(self.folder / ".claude/settings.json")
        return [*paths, self.install.folder / "settings.json"]

    def setting(self, *keys: str) -> tuple[Any, str]:
        """Its value, and the file that sets it."""
        found = ((dig(settings, *keys), str(path)) for path, settings in self._layers.items())
        return next((each for each in found if each[0] is not None), (None, ""))

    def variable(self, name: str) -> tuple[str, str]:
        value, where = self.setting("env", name)
        return (str(value), where) if where else (self.scope.env.get(name, ""), "the environment")

    @cached_property
    def all_off(self) -> LeftOut | None:
        return self._switched_off_by("CLAUDE_CODE_DISABLE_CLAUDE_MDS")

    @cached_property
    def memory_off(self) -> LeftOut | None:
        switch = "CLAUDE_CODE_DISABLE_AUTO_MEMORY"
        if off := self.all_off or self._switched_off_by(switch):
            return off
        enabled, where = self.setting("autoMemoryEnabled")
        if enabled is False and self.variable(switch)[0].strip().lower() not in _NO:
            return LeftOut(
                "off", f"This file is not loaded: autoMemoryEnabled is false in {where}."
            )
        return None

    def _switched_off_by(self, name: str) -> LeftOut | None:
        value, where = self.variable(name)
        if value.strip().lower() in _YES:
            return LeftOut("off", f"This file is not loaded: {name} is set in {where}.")
        return None

    def excluded(self, path: Path) -> LeftOut | None:
        for file, settings in self._layers.items():
            if patterns := settings.get("claudeMdExcludes"):
                from wcmatch import glob  # type: ignore[import-not-found,unused-ignore]

                globs: list[str] = [
                    str(self.scope.locate(each)) if each[:1] == "/" else each for each in patterns
                ]
                flags = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.EXTGLOB
                if glob.globfilter([str(path), os.path.realpath(path)], globs, flags=flags):
                    reason = f"This file is not loaded: claudeMdExcludes in {file} matches it."
                    return LeftOut("off", reason)
        return None

    @cached_property
    def limits(self) -> tuple[int, int]:
        """The sizes at which Claude Code warns, of one file and of all. They follow the model."""
        chosen = self.variable("ANTHROPIC_MODEL")[0] or self.setting("model")[0]
        models = [*(each.model for each in self._current([])), chosen]
        model = next(filter(None, [*models, *(each.model for each in self._records)]), "")
        if model.endswith("[1m]"):
            return 200_000, 200_000
        return (40_000, 120_000) if _SMALL_WINDOW.search(model) else (150_000, 150_000)

    def recorded(self, paths: Iterable[Path]) -> dict[Path, Recorded] | None:
        """What its latest sessions loaded, if any began since these and the settings changed."""
        lists = [each.files for each in self._current(paths) if each.files is not None]
        if not lists or not self.folder:
            return None
        return {path: file for listed in reversed(lists) for path, file in listed.items()}

    def not_recorded(self, kind: str, recorded: dict[Path, Recorded]) -> LeftOut:
        """For a file that should have loaded. Where none of its kind did, a flag was the cause."""
        reason = "The latest sessions here did not load this file."
        if any(file.kind == kind for file in recorded.values()):
            remedy = "Start Claude Code in this project and type /memory to see what it loads."
            return LeftOut("unused", reason, remedy)
        return LeftOut("off", f"{reason} A flag such as --bare, or a variable, switched it off.")

    def _current(self, paths: Iterable[Path]) -> list[Record]:
        if not self._records:
            return []
        own = [self.folder / ".claude"] if self.folder and self.folder != self.scope.home else []
        changed = max(map(_changed_at, [*paths, *self._layers, *own]))
        return [record for record in self._records if record.began > changed]

    @cached_property
    def _records(self) -> list[Record]:
        records = (record_in(self.scope, path) for path in self.project.transcripts[:_RECORDS])
        return [each for each in records if each.began <= (self.scope.now or each.began)]


def shared_context(scope: Scope, install: Install, latest: list[Path]) -> Context:
    """What holds in every project. The `latest` transcript tells which model is in use."""
    return Context(scope, install, Project(USER, "", latest))


def _upwards(folder: Path) -> list[Path]:
    return [folder, *folder.parents]


def _changed_at(path: Path) -> float:
    """The inode's time, since a file that is moved into place keeps its own."""
    try:
        return max(path.stat().st_ctime, path.lstat().st_ctime)
    except (OSError, ValueError):
        return 0.0
