"""Records what a memory pipeline did, for `notgreen trace` and the console to show.

    recorder = Recorder("~/stack/trace.jsonl")

    with recorder.read(query) as read:
        read.stage("search", [Entry(hit.id, hit.text, hit.score) for hit in hits])
        read.stage("budget", [Entry(hit.id, hit.text) for hit in kept])
        read.prompt(prompt)

    with recorder.write(message) as write:
        if write.gate("length", len(message) >= 20):
            write.labels(scores, winner="preference")
            write.keep(memory, importance=0.7, lifetime="90d")

This file needs only the standard library, so it can be copied into another project.
"""

from __future__ import annotations

import json
import logging
import math
import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple, SupportsFloat

__all__ = ["Entry", "Read", "Recorder", "Write"]


class Entry(NamedTuple):
    """One memory, as a stage holds it."""

    id: object
    """The same at every stage."""
    text: str
    """What goes into the prompt."""
    score: SupportsFloat | None = None
    source: str | None = None


class Read:
    """One search, from the query to the prompt."""

    def __init__(self, query: str) -> None:
        self.record: dict[str, Any] = {"query": query, "stages": []}

    def stage(self, name: str, entries: Iterable[Entry | Mapping[str, object] | str]) -> None:
        """Everything that is in play after this step. Later changes to the list do not count."""
        self.record["stages"].append({"name": name, "entries": list(map(_entry, entries))})

    def prompt(self, text: str) -> None:
        """The finished text that the model gets."""
        self.record["prompt"] = text


class Write:
    """One decision about something that could be remembered. Without `keep`, it was rejected."""

    def __init__(self, text: str) -> None:
        self.record: dict[str, Any] = {"text": text, "kept": False, "gates": []}

    def gate(self, name: str, passed: bool, detail: str = "") -> bool:
        """Returns `passed`, so that it can stand in the `if` that acts on it."""
        self.record["gates"].append({"name": name, "passed": bool(passed), "detail": detail})
        return passed

    def labels(self, scores: Mapping[str, SupportsFloat], winner: str | None = None) -> None:
        """Every label that competed, and the one that was chosen, if any was."""
        self.record["labels"] = {str(name): _number(score) for name, score in scores.items()}
        self.record["winner"] = winner

    def keep(
        self, stored: str, importance: SupportsFloat | None = None, lifetime: str | None = None
    ) -> None:
        """Call it once the store has accepted the text."""
        self.record.update(
            kept=True, stored=stored, importance=_number(importance), lifetime=lifetime
        )

    def reject(self, reason: str) -> None:
        self.record.update(kept=False, reason=reason)


class Recorder:
    """Appends one line of JSON for each read and write. Threads and processes may share the file.

    Beyond `max_bytes`, the file is renamed to end in `.1`, which replaces the one before. A record
    that cannot be written is logged and dropped, so that a full disk costs no reply.
    """

    def __init__(self, path: str | os.PathLike[str], max_bytes: int = 2_000_000) -> None:
        self.path = os.path.abspath(os.path.expanduser(path))
        self._max_bytes = max_bytes
        self._lock = threading.Lock()

    @contextmanager
    def read(self, query: str) -> Iterator[Read]:
        read = Read(query)
        with self._recording(read.record, read.record):
            yield read

    @contextmanager
    def write(self, text: str) -> Iterator[Write]:
        write = Write(text)
        with self._recording(write.record, {"decisions": [write.record]}):
            yield write

    @contextmanager
    def _recording(self, record: dict[str, Any], line: dict[str, Any]) -> Iterator[None]:
        record["at"] = datetime.now(UTC).isoformat(timespec="seconds")
        try:
            yield
        except BaseException as error:
            record["error"] = f"{type(error).__name__}: {error}"
            raise
        finally:
            try:
                self._append(json.dumps(line, default=str).encode() + b"\n")
            except (OSError, TypeError, ValueError) as error:
                logging.getLogger(__name__).warning("Cannot record to %s: %s", self.path, error)

    def _append(self, line: bytes) -> None:
        with self._lock:
            os.makedirs(os.path.dirname(self.path), exist_ok=True)
            with suppress(FileNotFoundError):  # it is new, or another process has just renamed it
                if os.path.getsize(self.path) >= self._max_bytes:
                    os.replace(self.path, f"{self.path}.1")
            # One unbuffered write, so that the lines of two processes are never mixed.
            with open(self.path, "ab", buffering=0, opener=_private) as file:
                file.write(line)


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _entry(entry: Entry | Mapping[str, object] | str) -> object:
    if isinstance(entry, Entry):
        fields = {**entry._asdict(), "score": _number(entry.score)}
        return {name: value for name, value in fields.items() if value is not None}
    return dict(entry) if isinstance(entry, Mapping) else entry


def _number(value: SupportsFloat | None) -> float | None:
    """JSON has neither NumPy's numbers nor NaN."""
    return float(value) if value is not None and math.isfinite(value) else None
