"""What a job's attempts add up to."""

from typing import Self

from msgspec import Struct

from notgreen.readings.jobs import Run, RunResult, ScheduledJob, executed_in, streak
from notgreen.text.wording import clock_time


class Record(Struct, kw_only=True):
    last: Run | None
    """The newest attempt that finished."""
    attempts: int
    executed: int
    skip_streak: int
    error_streak: int

    def when(self, now: float) -> str:
        """To follow a verb: " at 03:00", or nothing where the last attempt has no time."""
        return f" at {clock_time(self.last.at, now)}" if self.last and self.last.at else ""

    @classmethod
    def of(cls, job: ScheduledJob) -> Self:
        finished = [run for run in job.runs if run.result != "running"]
        last = finished[-1] if finished else None

        def in_a_row(result: RunResult, counted: int) -> int:
            return max(streak(finished, result), counted) if last and last.result == result else 0

        skips, errors = in_a_row("skipped", job.skip_streak), in_a_row("failed", job.error_streak)
        executed = max(executed_in(finished), job.executed, errors)
        return cls(
            last=last,
            attempts=max(len(finished), job.attempts, executed + skips),
            executed=executed,
            skip_streak=skips,
            error_streak=errors,
        )
