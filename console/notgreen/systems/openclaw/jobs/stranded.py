"""Jobs that lie where the gateway does not look, and so will never run."""

import time
from collections.abc import Iterator
from contextlib import suppress

from notgreen.model.errors import Unreadable
from notgreen.readings.base import Reading, Unjudged, finding_id
from notgreen.readings.jobs import Reason, ScheduledJob
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.install import SYSTEM, Install
from notgreen.systems.openclaw.jobs import timing
from notgreen.systems.openclaw.jobs.formats import Leftover, Record
from notgreen.systems.openclaw.jobs.store import Store
from notgreen.systems.openclaw.program import shown
from notgreen.text.wording import count

_CREATE_AGAIN = "Create the jobs again if you still want them."


def stranded_jobs(scope: Scope, install: Install, store: Store) -> Iterator[Reading]:
    """A row for each such place, and one for each of its jobs that points to it."""
    known = {name for record in store.records for name in (record.id, record.name)}
    since = (scope.now or time.time()) - scope.config.jobs.vanished_for
    for place in store.leftovers:
        key = f"stranded/{place.kind}/{place.name}"
        if place.error:
            yield Unjudged(
                pane="jobs",
                system=SYSTEM,
                owner="",
                subject=place.name,
                key=key,
                reason=place.error,
            )
        # Nothing empties the quarantine, so its alarm has to fade.
        recent = (each for each in place.records if (each.set_aside_at or since) >= since)
        lost = {each.id: each for each in recent if not {each.id, each.name} & known}
        jobs = list(filter(None, (_job(install, place, record) for record in lost.values())))
        known |= lost.keys()
        if not jobs:
            continue
        why, remedy, snippet = _advice(install, place)
        yield ScheduledJob(
            system=SYSTEM,
            owner="",
            subject=place.name,
            key=key,
            says="not listed",
            broken_headline=f"{count(len(jobs), 'job')} in it will never run",
            broken=Reason(why, remedy, snippet),
            details=[("Job", job.subject) for job in jobs],
            says_from=str(store.path),
            really_from=place.where,
            command=shown(install, "cron", "list", "--all"),
        )
        cause = finding_id("jobs", SYSTEM, scope.place, "", key)
        for job in jobs:
            job.broken = Reason(why, remedy, snippet, cause=cause)
            yield job


def _job(install: Install, place: Leftover, record: Record) -> ScheduledJob | None:
    """None for one that is switched off, or that OpenClaw makes by itself."""
    schedule = ""
    with suppress(Unreadable):
        job = record.parse()
        if not job.enabled or job.is_built_in:
            return None
        schedule = timing.in_words(job)
    return ScheduledJob(
        system=SYSTEM,
        owner=record.owner(install),
        subject=record.name,
        key=record.key,
        says="not listed",
        schedule=schedule,
        broken_headline="It will never run",
        really_from=place.where,
        command=shown(install, "cron", "list", "--all"),
        facts={"job_id": record.id},
    )


def _advice(install: Install, place: Leftover) -> tuple[str, str, str]:
    doctor = shown(install, "doctor", "--fix")
    if place.kind == "file":
        remedy = "Let OpenClaw import the file. If you no longer want its jobs, rename it."
        return f"OpenClaw no longer reads {place.name}", remedy, doctor
    if place.kind == "old folder":
        remedy = f"{_CREATE_AGAIN} Then rename the file."
        return f"OpenClaw no longer reads {place.name}", remedy, ""
    if place.kind == "quarantine":
        remedy = f"OpenClaw's doctor says what is wrong with each. {_CREATE_AGAIN}"
        return "OpenClaw set aside what it could not load", remedy, shown(install, "doctor")
    if place.kind == "database":
        remedy = "Go back to the newer release that wrote the database, or create the jobs again."
        return "this older release of OpenClaw does not read the database", remedy, ""
    remedy = f"OpenClaw's folder or its cron.store has changed. {_CREATE_AGAIN}"
    return f"OpenClaw no longer reads the jobs stored for {place.name}", remedy, ""
