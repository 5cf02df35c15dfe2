"""Makes a reading of an agent or daemon that has no schedule."""

import shlex
import time
from contextlib import suppress

import psutil

from notgreen.access.launchctl import Status
from notgreen.access.processes import alive
from notgreen.readings.calls import call
from notgreen.readings.scope import Scope
from notgreen.readings.units import Service
from notgreen.systems.launchd.fixes import DisableJob, RestartJob
from notgreen.systems.launchd.logs import SYSTEM, log_lines
from notgreen.toolkit.launchd.control import NO_LOGIN, Job
from notgreen.toolkit.units.usage import family_usage, group_of


def read_service(scope: Scope, job: Job, must_run: bool) -> Service:
    definition, status = job.definition, job.status
    service = Service(
        system=SYSTEM,
        owner=definition.owner,
        subject=job.name,
        supervisor=SYSTEM,
        phase="stopped",
        says=status.state if status else "not loaded" if job.enabled else "disabled",
        runs=shlex.join(definition.plist.command),
        unit_file=str(definition.path),
        must_run=must_run,
        starter=definition.starter(scope, job.enabled, (status and status.pid) or 0),
        commands={
            "start": job.shown("start"),
            "disable --now": job.shown("disable"),
            "show": shlex.join(["launchctl", "print", job.target]),
        },
        logs=call(log_lines, definition),
        offers={"restart": call(RestartJob, definition), "disable": call(DisableJob, definition)},
    )
    if status:
        _add_runs(scope, service, job, status)
    elif not job.enabled:
        service.why_stopped = "It is disabled"
    else:
        because = f", because {NO_LOGIN}" * job.lacks_login()
        service.why_stopped = f"launchd has not loaded it{because}"
    return service


def _add_runs(scope: Scope, service: Service, job: Job, status: Status) -> None:
    plist, limits = job.definition.plist, scope.config.units
    service.exit = status.exit
    service.clean_exit = not status.ended_badly if status.exit else None
    if plist.is_kept_alive:  # any other job runs once for each demand
        service.restarts = max(status.runs - 1, 0)
        # Nobody restarts a job this often by hand.
        is_many = service.restarts * limits.slowest_loop > time.time() - psutil.boot_time()
        service.may_be_asked_for = not status.ended_badly and not is_many
    if status.pid:
        service.phase = "up"
        with suppress(psutil.Error):
            if process := alive(status.pid):
                service.started_at = service.up_since = process.create_time()
                service.group = group_of(process.pid)
                usage = family_usage(process, process.children(recursive=True))
                service.usage = usage if usage.memory_bytes else None  # root's are closed to us
    elif status.state in ("spawning", "xpcproxy") and not status.ended_badly:
        service.phase, service.starting = "up", True
    elif plist.is_kept_alive and status.state == "spawn scheduled":
        service.phase = "waiting" if status.exit else "up"
        service.starting = not status.exit
    elif status.ended_badly:
        service.phase = "failed"
    elif plist.keep_alive is True:
        service.phase = "failed"
        service.why_stopped = "launchd should keep it running, but has left it stopped"
    # The throttle runs from one start to the next, so it holds back only a run that was shorter.
    if service.phase == "waiting" or plist.throttle_interval >= limits.poller_period:
        service.delay = plist.throttle_interval
    if status.ended_badly:
        service.missing = job.definition.missing()


def is_unsettled(scope: Scope, service: Service) -> bool:
    """launchd announces nothing, and a loop shows only in a count that rises between looks."""
    is_young = time.time() - service.up_since < 2 * scope.config.units.just_started
    return service.phase == "waiting" or service.starting or (service.restarts > 0 and is_young)
