"""One rule for every scheduler: a job that was triggered has not yet been shown to run."""

from collections.abc import Iterator

from notgreen.model.evidence import Attempts, Block, Evidence, Pairs
from notgreen.model.findings import Finding, instant
from notgreen.readings.chats import Channel
from notgreen.readings.jobs import RUNS_KEPT, Product, ScheduledJob
from notgreen.readings.models import model_suspects
from notgreen.rules.base import Moment, Readings, Trouble, worst
from notgreen.rules.chats.conversations import channel_suspects
from notgreen.rules.jobs.errors import is_of_delivery, is_of_its_model, was_interrupted
from notgreen.rules.jobs.hollow import hollow_troubles, is_product_of
from notgreen.rules.jobs.record import Record
from notgreen.rules.jobs.troubles import at_ease, is_retired, troubles
from notgreen.text.wording import local_time


def judge(readings: Readings, moment: Moment) -> Iterator[Finding]:
    jobs, products = readings.of(ScheduledJob), readings.of(Product)
    for job in jobs:
        own = [each for each in products if is_product_of(each, job)]
        yield _finding(job, own, readings, moment)
    for product in products:
        if not any(is_product_of(product, job) for job in jobs):
            remedy = "Give [[job]] the name or the id that this pane shows, or remove the entry."
            yield product.finding(
                "unknown",
                says="configured",
                really="A [[job]] in your config names this job, but no such job was found.",
                evidence=Evidence(remedy=remedy, command="notgreen check --only jobs --all"),
            )


def _finding(
    job: ScheduledJob, products: list[Product], readings: Readings, moment: Moment
) -> Finding:
    record = Record.of(job)
    if is_retired(job, record, moment):
        really = "It was to run only once, and is done." if job.spent else "It is switched off."
        found = [Trouble("disabled", really)]
    else:
        found = [*troubles(job, record, moment), *hollow_troubles(job, record, products, moment)]
    found = found or [at_ease(job, record, moment.now)]
    shown = worst("jobs", found)
    return job.finding(
        shown.state,
        says=job.says,
        really=shown.really,
        also={trouble.state for trouble in found},
        facts={
            "executed": record.executed,
            "attempts": record.attempts,
            "skip_streak": record.skip_streak,
            "error_streak": record.error_streak,
            "reason": None if shown.state == "ok" else shown.quote or shown.really,
            "schedule": job.schedule,
            "last_attempt": _iso(record.last.at if record.last else None),
            "next_run": _iso(job.next_run if job.enabled else None),
            "model": job.models[0] if job.models else None,
            **job.facts,
        },
        fixes=_fixes(job, shown),
        quote=shown.quote,
        cause=shown.cause,
        suspects=_suspects(job, record, shown, readings),
        measures={"streak": streak} if (streak := _bad_streak(job, record)) is not None else None,
        evidence=Evidence(
            says_from=job.says_from,
            really_from=job.really_from,
            blocks=_blocks(job, record, [each for each in found if each is not shown]),
            remedy=shown.remedy,
            snippet=shown.snippet,
            command=job.command,
        ),
    )


def _suspects(job: ScheduledJob, record: Record, shown: Trouble, readings: Readings) -> list[str]:
    """The rows that would explain its failure, so that one dead key or gateway is one alarm."""
    if job.broken:
        return []
    if shown.state == "undelivered" or is_of_delivery(job, shown.quote):
        at = (record.last and record.last.at) or 0
        channels = readings.of(Channel) if job.channel else []
        return channel_suspects(job, job.channel, "", at, channels)
    if job.scheduler_id and was_interrupted(shown.quote):
        return [job.scheduler_id]
    return model_suspects(job, *job.models) if is_of_its_model(job, shown.quote) else []


def _bad_streak(job: ScheduledJob, record: Record) -> int | None:
    if not record.last:
        return None
    return record.error_streak + (0 if job.resting else record.skip_streak)


def _fixes(job: ScheduledJob, shown: Trouble) -> tuple[str, ...]:
    """`run` and `repair` share a key, and running a broken job only adds a skip."""
    if job.broken:
        return job.broken.fixes
    return shown.fixes or (("run",) if job.enabled else ())


def _blocks(job: ScheduledJob, record: Record, others: list[Trouble]) -> list[Block]:
    rows = [("Schedule", job.schedule)] if job.schedule else []
    if record.last and record.last.at:
        rows.append(("Last attempt", f"{local_time(record.last.at)}, {record.last.result}"))
    if job.enabled and job.next_run:
        rows.append(("Next run", local_time(job.next_run)))
    blocks: list[Block] = []
    if job.runs:
        blocks.append(Attempts("Recent attempts", [run.result for run in job.runs[-RUNS_KEPT:]]))
    if rows or job.details:
        blocks.append(Pairs("Job", rows + job.details))
    if others:
        blocks.append(Pairs("Also", [(trouble.state, trouble.really) for trouble in others]))
    return blocks


def _iso(epoch: float | None) -> str | None:
    try:
        return f"{instant(epoch):%Y-%m-%dT%H:%M:%SZ}" if epoch else None
    except (OverflowError, OSError, ValueError):
        return None
