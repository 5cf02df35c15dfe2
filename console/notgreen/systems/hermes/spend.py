"""What a Hermes profile has used."""

from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope
from notgreen.systems.hermes.calls import model_calls
from notgreen.systems.hermes.install import SYSTEM, Install
from notgreen.systems.hermes.jobs.store import stored_jobs
from notgreen.toolkit.spend.usage import PaidJob, usage_of


def probes(scope: Scope, install: Install) -> list[Probe]:
    return [Probe(name="spend", panes=("spend",), read=call(read, install), path=install.home)]


def read(scope: Scope, install: Install) -> Outcome:
    found, store = model_calls(scope, install), install.home / "state.db"
    return usage_of(scope, SYSTEM, install.profile, store, found, lambda: _jobs(install))


def _jobs(install: Install) -> dict[str, PaidJob]:
    jobs = {}
    for job in stored_jobs(install):
        jobs[job.id] = PaidJob(
            name=job.name or job.id,
            delivers=job.deliver not in (None, "", "local", ["local"]),
            every=job.schedule.minutes * 60 if job.active else 0,
            cron=job.schedule.expr if job.active else "",
        )
    return jobs
