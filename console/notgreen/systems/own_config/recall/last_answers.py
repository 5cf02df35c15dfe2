"""Keeps each canary's last answer between runs."""

from msgspec import Struct
from msgspec.structs import replace

from notgreen.access import tracking
from notgreen.access.remembered import Remembered, digest
from notgreen.config.base import Seconds
from notgreen.config.recall import Canary
from notgreen.readings.recall import Answer
from notgreen.readings.scope import Scope
from notgreen.text.redaction import Redactor

VERSION = 1
_CLOCK_SLACK = 3600.0
_KEYS = (
    "url body headers command pick name ask expect forbid via agent profile project max_rank every "
    "max_age timeout"
)


def _as_written(canary: Canary) -> str:
    """In a fixed order, so that an answer which an earlier release saved still counts."""
    keys = [*_KEYS.split(), *["limit"] * bool(canary.limit)]
    return f"Canary({', '.join(f'{key}={getattr(canary, key)!r}' for key in keys)})"


class _Record(Struct):
    version: int
    question: str
    """A digest of what was asked, and where: the answer to another question does not count."""
    asked_at: float
    answer: Answer | None


class LastAnswer:
    def __init__(self, scope: Scope, canary: Canary, now: float) -> None:
        self._now = now
        self._kept = Remembered(scope, "canaries", f"{scope.config_dir} {canary.name}", _Record)
        asked = replace(canary, every=None, max_age=None, max_rank=1, timeout=Seconds(1))
        self._question = digest(_as_written(asked))
        record = self._read()
        self.asked_at = record.asked_at if record else 0.0
        self.answer = record.answer if record else None

    def keep(self, answer: Answer | None) -> str:
        """Returns why it could not be written, if it could not."""
        clean = Redactor(tracking.secrets).clean(answer)
        return self._kept.keep(_Record(VERSION, self._question, self._now, clean))

    def _read(self) -> _Record | None:
        """A record from the future is as good as none."""
        tracking.watch(self._kept.path)  # another notgreen may ask
        record = self._kept.recall(also_in_the_past=True)
        if not record or (record.version, record.question) != (VERSION, self._question):
            return None
        return record if record.asked_at <= self._now + _CLOCK_SLACK else None
