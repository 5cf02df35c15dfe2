"""Runs that are recorded as good and did nothing."""

import re
import shlex
from collections.abc import Iterator, Sequence

from notgreen.readings.jobs import Product, ScheduledJob
from notgreen.rules.base import Moment, Trouble
from notgreen.rules.jobs.record import Record
from notgreen.rules.jobs.troubles import explained
from notgreen.text.wording import clock_time, one_line

_CLAUSE_BREAK = re.compile(r"[()\[\]:;,.!—–]| - ")
_FILLER = frozenset({"this", "is", "a", "just", "only", "yet", "for", "now", "output", "script"})
_CLOCK_SLACK = 5.0


def is_product_of(product: Product, job: ScheduledJob) -> bool:
    return product.subject in (job.subject, job.id)


def hollow_troubles(
    job: ScheduledJob, record: Record, products: list[Product], moment: Moment
) -> Iterator[Trouble]:
    if not record.last or record.last.result != "ran" or job.resting:
        return
    ran = f"It ran{record.when(moment.now)}"
    if job.hollow:
        yield explained("hollow", f"{ran}, but did nothing", job.hollow)
    if is_placeholder(job.output, moment.config.jobs.placeholders):
        remedy = "Finish the script that it runs, or remove the job."
        really = f"{ran}, but its own output says that it is a placeholder."
        yield Trouble("hollow", really, remedy, quote=one_line(job.output))
    if (began := _last_complete_run(job, moment)) is not None:
        for product in products:
            if product.changed_at is None or product.changed_at < began - _CLOCK_SLACK:
                yield _unwritten(product, ran, moment.now)


def is_placeholder(output: str, markers: Sequence[str]) -> bool:
    """A marker must stand by itself: "Replaced the placeholder in README" is real work."""
    line = output.strip().rpartition("\n")[2]
    whole, clauses = _words(line), [_words(clause) for clause in _CLAUSE_BREAK.split(line)]
    return any(
        marker in clauses or (len(marker) > 1 and whole[: len(marker)] == marker)
        for marker in map(_words, markers)
        if marker
    )


def _words(text: str) -> list[str]:
    return [word for word in re.findall(r"[\w/-]+", text.lower()) if word not in _FILLER]


def _last_complete_run(job: ScheduledJob, moment: Moment) -> float | None:
    """A time by which the newest run that is surely over had not yet begun."""
    longest = moment.config.jobs.stuck_after
    runs = [run for run in job.runs if run.result == "ran" and run.at]
    if job.starts_only and runs and moment.now - (runs[-1].at or 0) < longest:
        runs.pop()
    if not runs:
        return None
    return (runs[-1].at or 0) - (longest if runs[-1].at_is_end else 0)


def _unwritten(product: Product, ran: str, now: float) -> Trouble:
    fate = "does not exist"
    if product.changed_at is not None:
        fate = f"has not changed since {clock_time(product.changed_at, now)}"
    return Trouble(
        "hollow",
        f"{ran}, but {product.path} {fate}.",
        "Run the job's command by hand and see what it writes, and where.",
        f"ls -ld {shlex.quote(product.path)}" if product.changed_at else "",
    )
