"""OpenClaw's scheduled jobs, in whichever store this release keeps them."""

from notgreen.readings.calls import call
from notgreen.readings.probes import Probe
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.install import Install
from notgreen.systems.openclaw.jobs.reading import read_jobs
from notgreen.systems.openclaw.jobs.store import stored_jobs

__all__ = ["probes", "stored_jobs"]


def probes(scope: Scope, install: Install) -> list[Probe]:
    read = call(read_jobs, install)
    return [Probe(name="jobs", panes=("jobs",), read=read, path=install.state_dir)]
