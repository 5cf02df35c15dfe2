"""Tries that a fallback made good. Recent releases keep those out of the transcript."""

from collections.abc import Iterator, Sequence

from notgreen.readings.model_turns import ModelTurn
from notgreen.readings.models import ConfiguredModel
from notgreen.systems.openclaw.install import Install
from notgreen.toolkit.logs import Entry
from notgreen.toolkit.models.turns import failed_turn
from notgreen.toolkit.spend.events import amount, short_error

FAILED_TRY = "candidate_failed"
_SAME_FAILURE = 30.0
"""The log, the transcript and the auth profile each note a failure at a moment of their own."""


def logged_failures(
    install: Install, log: Sequence[Entry], model: ConfiguredModel
) -> Iterator[ModelTurn]:
    runs = {}
    for entry in log:
        said = entry.details
        candidate = f"{said.get('candidateProvider')}/{said.get('candidateModel')}"
        if said.get("decision") == FAILED_TRY and candidate.lower() == model.subject.lower():
            runs[str(said.get("runId") or entry.at)] = entry
    for entry in runs.values():
        if not is_known(entry.at, [model]):
            status = int(amount(entry.details.get("status"))) or None
            said_error = entry.details.get("errorPreview") or entry.details.get("reason") or ""
            error = short_error(str(said_error), install.secrets)
            yield failed_turn(entry.at, "a turn with fallbacks", status, error)


def is_known(at: float, models: Sequence[ConfiguredModel]) -> bool:
    failures = (turn for model in models for turn in model.turns if turn.failed)
    return any(abs(turn.at - at) <= _SAME_FAILURE for turn in failures)
