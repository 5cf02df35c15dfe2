"""Finds out what the model answered in a run that Hermes recorded as ok."""

from contextlib import suppress
from functools import cached_property

from notgreen.access import tracking
from notgreen.model.errors import Unreadable
from notgreen.readings.jobs import ScheduledJob
from notgreen.readings.model_calls import ModelCall
from notgreen.readings.scope import Scope
from notgreen.systems.hermes.calls import model_calls
from notgreen.systems.hermes.install import Install
from notgreen.systems.hermes.jobs.diagnosis import whole_answer_in
from notgreen.systems.hermes.jobs.store import Job
from notgreen.text.wording import one_line
from notgreen.toolkit.jobs.model_calls import NO_ANSWER, note_failed_call, note_model_calls
from notgreen.toolkit.jobs.schedules import parse_time

_NOTHING = ("(No response generated)", "(empty)")
_GAVE_UP = "API call failed after "
_LAST_MOMENTS = 60.0
"""Where only the end of a run is known, an earlier call may belong to the run before."""


class RunCalls:
    def __init__(self, scope: Scope, install: Install) -> None:
        self._scope = scope
        self._install = install

    def note_last_run(self, job: Job, reading: ScheduledJob, report: str) -> None:
        answer, calls = whole_answer_in(report), self._of_last_run(job, reading)
        if answer.startswith(_GAVE_UP):
            note_failed_call(reading, one_line(answer))
        elif answer in _NOTHING and not calls:
            reading.hollow = NO_ANSWER
        # A call that worked leaves no trace if its server reports no usage, but its answer does.
        elif answer in ("", *_NOTHING) or any(call.outcome != "error" for call in calls):
            note_model_calls(reading, calls, must_answer=job.deliver not in (None, "local"))
            if answer in _NOTHING and len(calls) == 1:
                reading.hollow = NO_ANSWER

    def _of_last_run(self, job: Job, reading: ScheduledJob) -> list[ModelCall]:
        """Each run has a session of its own."""
        run = reading.runs[-1]
        ended = parse_time(job.last_run_at) or float("inf")
        began = (run.at or ended) - (_LAST_MOMENTS if run.at_is_end else 0)
        calls = [call for call in self._all if call.job == job.id and began <= call.at <= ended]
        return [call for call in calls if call.session == calls[-1].session]

    @cached_property
    def _all(self) -> list[ModelCall]:
        # Spend reports a store that cannot be read. A chat is no reason to read jobs again.
        with suppress(Unreadable), tracking.unwatched():
            calls = model_calls(self._scope, self._install).calls
            return [call for call in calls if call.job and not call.task]
        return []
