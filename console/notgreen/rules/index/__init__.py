"""Index: is what was stored really indexed?"""

from collections.abc import Iterator

from notgreen.model.findings import Finding
from notgreen.readings.index import EmbeddingTrial, NotesIndex, SyncedTable
from notgreen.rules.base import Moment, Readings
from notgreen.rules.index import qdrant
from notgreen.rules.index.embedding import judge_trial
from notgreen.rules.index.notes import judge_notes
from notgreen.rules.index.tables import judge_tables


def judge(readings: Readings, moment: Moment) -> Iterator[Finding]:
    yield from judge_tables(readings.of(SyncedTable), moment)
    trials = {trial.id: trial for trial in readings.of(EmbeddingTrial)}
    for index in readings.of(NotesIndex):
        yield judge_notes(index, trials.pop(index.id, None), moment)
    yield from map(judge_trial, trials.values())
    yield from qdrant.judge(readings, moment)
