"""Holds a run that is recorded as ok against what its model really answered."""

from collections.abc import Sequence

from notgreen.readings.jobs import Reason, Run, ScheduledJob
from notgreen.readings.model_calls import ModelCall

NO_ANSWER = Reason(
    "its model gave no answer",
    "Run it now. If the answer is empty again, read the model server's log, or try another model.",
)


def note_model_calls(job: ScheduledJob, calls: Sequence[ModelCall], must_answer: bool) -> None:
    """`calls` are those of its last run. Only the last decides, since a retry may have worked.

    A job that has used a tool may end in silence, unless its answer is to be delivered.
    """
    if not calls:
        return
    last, earlier = calls[-1], calls[:-1]
    if last.outcome == "error":
        note_failed_call(job, last.error or (f"HTTP {last.status}" if last.status else ""))
    elif last.outcome != "ok" and not any(call.sends for call in earlier):
        worked = any(call.outcome == "ok" for call in earlier)
        if not worked or (must_answer and last.outcome == "empty"):
            job.hollow, job.undelivered = NO_ANSWER, None


def note_failed_call(job: ScheduledJob, error: str) -> None:
    job.runs[-1] = Run("failed", job.runs[-1].at, job.runs[-1].at_is_end)
    remedy = "The scheduler recorded the run as ok. Fix the model's error, then run the job again."
    job.setback, job.model_failed, job.resting = Reason("", remedy, quote=error), True, ""
