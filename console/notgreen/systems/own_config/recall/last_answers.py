"""Keeps each canary's last answer between runs."""

import hashlib
import os

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from notgreen.access import files, tracking
from notgreen.access.accounts import make_private_dir
from notgreen.access.writing import write_atomically
from notgreen.config.base import Seconds
from notgreen.config.recall import Canary
from notgreen.model.errors import Unreadable
from notgreen.readings.recall import Answer
from notgreen.readings.scope import Scope
from notgreen.text.redaction import Redactor

VERSION = 1
_MAX_BYTES = 1_000_000
_CLOCK_SLACK = 3600.0


class _Record(Struct):
    version: int
    question: str
    """A digest of what was asked, and where: the answer to another question does not count."""
    asked_at: float
    answer: Answer | None


class LastAnswer:
    def __init__(self, scope: Scope, canary: Canary, now: float) -> None:
        self._user = scope.user
        self._now = now
        name = _digest(f"{scope.home} {scope.config_dir} {canary.name}")
        self._path = scope.state_dir / "canaries" / f"{name}.json"
        asked = replace(canary, every=None, max_age=None, max_rank=1, timeout=Seconds(1))
        self._question = _digest(repr(asked))
        record = self._read()
        self.asked_at = record.asked_at if record else 0.0
        self.answer = record.answer if record else None

    def keep(self, answer: Answer | None) -> str:
        """Returns why it could not be written, if it could not."""
        record = _Record(
            VERSION, self._question, self._now, Redactor(tracking.secrets).clean(answer)
        )
        try:
            make_private_dir(self._path.parent, self._user)
            write_atomically(self._path, msgspec.json.encode(record), self._user)
        except OSError as error:
            return str(files.unreadable(self._path.parent, error))
        return ""

    def _read(self) -> _Record | None:
        """A damaged record is as good as none, and so is one from the future."""
        try:
            raw = files.read_bytes(self._path, _MAX_BYTES) or b""
            record = msgspec.json.decode(raw, type=_Record)
        except (Unreadable, msgspec.DecodeError, UnicodeError):
            return None
        fits = (record.version, record.question) == (VERSION, self._question)
        return record if fits and record.asked_at <= self._now + _CLOCK_SLACK else None


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:24]
