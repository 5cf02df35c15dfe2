"""Crontabs and the run-parts folders, with the journal as their only evidence."""

import os

from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope

_EVERY = 120.0
"""The journal is slow to search, and cron has no finer grain than a minute."""
_DEADLINE = 10.0
_AS_TIMERS = "/usr/lib/systemd/system-generators/systemd-crontab-generator"


def discover(scope: Scope) -> Outcome | None:
    if not scope.primary or not scope.live or not scope.config.jobs.crontabs:
        return None
    if os.path.exists(_AS_TIMERS):
        return Outcome(state="absent", detail="systemd-cron runs the crontabs here, as timers")
    from notgreen.systems.cron.jobs import read_cron

    probe = Probe(
        name="tables",
        panes=("jobs", "units"),
        read=call(read_cron),
        path=scope.configured(scope.config.jobs.cron_folder),
        every=_EVERY,
        deadline=_DEADLINE,
    )
    return Outcome(probes=[probe])
