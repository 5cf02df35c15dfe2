"""Remembers a typed value from one read to the next, since no worker lives long."""

import hashlib
import os
from functools import cached_property
from typing import Generic, TypeVar

import msgspec

from notgreen.access import files, stuck, tracking
from notgreen.access.accounts import make_private_dir
from notgreen.access.writing import write_atomically
from notgreen.model.errors import Unreadable
from notgreen.readings.scope import Scope

T = TypeVar("T")

MAX_BYTES = 64_000_000


class Remembered(Generic[T]):
    """One private JSON file in our state folder. Each home has its own.

    It is replaced whole, so of two notgreens that write at once the later one wins. The value must
    hold no secret and nothing from a chat. Give it a new `name` when its meaning changes.
    """

    _durable = True

    def __init__(self, scope: Scope, folder: str, name: str, kind: type[T]) -> None:
        self.path = scope.state_dir / folder / f"{digest(f'{scope.home} {name}')}.json"
        self._scope = scope
        self._kind = kind
        self._stored = b""

    @cached_property
    def _answers(self) -> bool:
        """A hung state folder must not take down a read that only uses it to save work."""
        return stuck.answers(self._scope.state_dir, self._scope.user)

    def recall(self, *, also_in_the_past: bool = False) -> T | None:
        """None if it is missing or damaged, and under `--now`, when it may be from the future."""
        if not (self._scope.live or also_in_the_past) or not self._answers:
            return None
        try:
            with tracking.unwatched():  # or each write would start another read
                self._stored = files.read_bytes(self.path, MAX_BYTES) or b""
            return msgspec.json.decode(self._stored, type=self._kind)
        except (Unreadable, msgspec.DecodeError, UnicodeError, RecursionError):
            return None

    def keep(self, value: T) -> str:
        """Returns why it could not be written, if it could not. Keeps nothing under `--now`."""
        if self._scope.live and not self._answers:
            return f"{self.path.parent}: {stuck.HUNG}"
        try:
            content = msgspec.json.encode(value)
            if self._scope.live and content != self._stored:
                make_private_dir(self.path.parent, self._scope.user)
                write_atomically(self.path, content, self._scope.user, self._durable)
                self._stored = content
        except (OSError, UnicodeError) as error:
            return str(files.unreadable(self.path.parent, error))
        return ""


class Cached(Remembered[T]):
    """What can be worked out again, and so is not worth a wait for the disk."""

    _durable = False


def digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:24]
