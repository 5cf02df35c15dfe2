"""`chroma-sync-state.json`: how far the worker believes that it has come."""

from pathlib import Path
from typing import Any

from msgspec import Struct

from notgreen.access import files
from notgreen.access.shapes import shaped
from notgreen.model.errors import Unreadable


class ProjectMarks(Struct):
    observations: int = 0
    summaries: int = 0
    prompts: int = 0
    pending: dict[str, frozenset[int]] | None = None


class Marks:
    def __init__(self, path: Path) -> None:
        self.problem = ""
        """Why the file, or some project's entry in it, could not be read."""
        self._path = path
        self._entries: dict[str, Any] | None = None
        self._parsed: dict[str | None, ProjectMarks | None] = {}
        try:
            written = files.read_json(path)
            self._entries = {} if written is None else shaped(written, dict[str, Any], str(path))
        except Unreadable as error:
            self.problem = str(error)

    def of(self, project: str | None) -> ProjectMarks | None:
        """A project that is not listed has zeros; None is one that cannot be read."""
        if self._entries is not None and project not in self._parsed:
            self._parsed[project] = None
            entry = self._entries.get(project or "", {})
            try:
                self._parsed[project] = shaped(entry, ProjectMarks, f"{self._path}: {project}")
            except Unreadable as error:
                self.problem = str(error)
        return self._parsed.get(project)
