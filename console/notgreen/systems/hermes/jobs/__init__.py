"""The scheduled jobs of one Hermes profile."""

from notgreen.readings.calls import call
from notgreen.readings.probes import Probe
from notgreen.readings.scope import Scope
from notgreen.systems.hermes.install import Install
from notgreen.systems.hermes.jobs.reading import read_jobs
from notgreen.systems.hermes.jobs.store import stored_jobs

__all__ = ["probes", "stored_jobs"]


def probes(scope: Scope, install: Install) -> list[Probe]:
    read = call(read_jobs, install)
    return [Probe(name="jobs", panes=("jobs",), read=read, path=install.home / "cron")]
