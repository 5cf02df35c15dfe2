"""Reads claude-mem's log: its last lines, and how its catch-up stands."""

import re
from collections.abc import Iterator
from pathlib import Path

from notgreen.access import files, tracking
from notgreen.readings.index import Sweep
from notgreen.readings.scope import Scope
from notgreen.systems.claude_mem.install import Install
from notgreen.systems.claude_mem.worker import Worker
from notgreen.text.wording import one_line

_BLOCK_BYTES = 1_000_000
_MOST_BYTES = 256_000_000
_LINES_SHOWN = 300
_STARTED, _BEGAN, _BOOTSTRAPPED = (
    "Worker started {",
    "Backfill check for ",
    "Watermark cache missing",
)
_ENDED = ("Backfill check complete", "Backfill failed (non-blocking)")
_FAILED = ("Bootstrap failed for", "Backfill stopped after", "Backfill failed for")
_MILESTONE = re.compile(
    rb"\] \[(?:SYSTEM|CHROMA_SYNC)\] ((?:%b).*)"
    % "|".join(map(re.escape, (_STARTED, _BEGAN, _BOOTSTRAPPED, *_ENDED, *_FAILED))).encode()
)


def recent_lines(scope: Scope, install: Install) -> list[str]:
    newest = logs_since(install, since=0)[:2]
    return [line for path in reversed(newest) for line in files.tail(path)][-_LINES_SHOWN:]


def logs_milestones(install: Install) -> bool:
    return install.settings.get("CLAUDE_MEM_LOG_LEVEL", "INFO").upper() in ("", "INFO", "DEBUG")


def read_sweep(install: Install, worker: Worker) -> Sweep | None:
    """None if the log does not show that this very worker began one."""
    lines = _since_start(install, worker)
    if not any(line.startswith(_BEGAN) for line in lines):
        return None
    return Sweep(
        running=not any(line.startswith(_ENDED) for line in lines),
        began=worker.began,
        bootstrapped=any(line.startswith(_BOOTSTRAPPED) for line in lines),
    )


def sweep_failure(install: Install, worker: Worker) -> str:
    """Both of its "complete" lines follow a failure too."""
    failures = [line for line in _since_start(install, worker) if line.startswith(_FAILED)]
    return one_line(failures[-1]) if failures else ""


def _since_start(install: Install, worker: Worker) -> list[str]:
    """Newest first. The start is known by its pid, since stamps are in the worker's time zone."""
    if not (worker.pid and worker.alive):
        return []
    lines: list[str] = []
    for path in logs_since(install, since=worker.began - 2):
        for line in _milestones_backwards(path):
            if line.startswith(_STARTED):
                return lines if re.search(rf"pid={worker.pid}\b", line) else []
            lines.append(line)
    return []


def logs_since(install: Install, since: float) -> list[Path]:
    """Newest first."""
    with tracking.unwatched():
        paths = files.list_dir(install.data_dir / "logs")
    return [
        path
        for path in reversed(paths)
        if path.match("claude-mem-*.log")
        and (status := files.status(path, watch=False))
        and status.st_mtime >= since
    ]


def _milestones_backwards(path: Path) -> Iterator[str]:
    with files.opened(path) as file:
        size = end = file.seek(0, 2)
        while end > max(size - _MOST_BYTES, 0):
            start = file.seek(max(end - _BLOCK_BYTES, 0))
            block = file.read(end - start)
            # A line that the block's edge cuts is left whole for the next block.
            cut = block.find(b"\n", 0, len(block) // 2) + 1 if start else 0
            for line in reversed(_MILESTONE.findall(block, cut)):
                yield line.decode("utf-8", "replace")
            end = start + cut
