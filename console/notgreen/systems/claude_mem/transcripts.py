"""Finds the transcripts of the Claude Code sessions that claude-mem serves."""

from contextlib import suppress
from pathlib import Path

from notgreen.access import files, tracking
from notgreen.model.errors import Unreadable
from notgreen.systems.claude_mem.install import Install

_MOST_TRANSCRIPTS = 20


def latest_transcripts(install: Install) -> list[Path]:
    """Newest first. Claude Code's own rows report a folder that cannot be read."""
    dated: list[tuple[float, Path]] = []
    with suppress(Unreadable), tracking.unwatched():
        for folder in files.list_dir(install.claude_dir / "projects"):
            if folder.name.endswith("observer-sessions"):
                continue
            with suppress(Unreadable):
                dated += [
                    (status.st_mtime, path)
                    for path in files.list_dir(folder)
                    if path.suffix == ".jsonl" and (status := files.status(path, watch=False))
                ]
    return [path for _, path in sorted(dated, reverse=True)[:_MOST_TRANSCRIPTS]]
