"""Finds the launchd job that runs an agent's gateway or worker."""

from collections.abc import Iterator

import psutil

from notgreen.access import launchctl
from notgreen.access.processes import ancestry
from notgreen.model.errors import Unreadable
from notgreen.model.fixes import Refused
from notgreen.readings.launch import Launch
from notgreen.readings.scope import Scope
from notgreen.toolkit.launchd.control import Job
from notgreen.toolkit.launchd.plists import Definition, definitions


def job_running(scope: Scope, process: psutil.Process, program: str) -> Job | None:
    """Not the job of a terminal that it was merely started from. Raises `Refused` where launchd
    runs it in a way that we cannot follow, since a second one would then be started beside it."""
    family = ancestry(process)
    for definition in _all(scope):
        is_likely = program in " ".join([definition.plist.label, *definition.plist.command])
        try:
            job = Job(definition)
        except Unreadable:
            if is_likely:
                raise
            continue
        if job.status and job.status.pid in (family if is_likely else family[:1]):
            if definition.problem:
                raise Refused(f"{job.name} runs it, and {definition.problem}", job.shown("restart"))
            return job
    listed = launchctl.labels_by_pid()
    if label := next((listed[pid] for pid in family[:2] if pid in listed), None):
        raise Refused(f"{label} runs it, so restart it there")
    return None


def installed_job(scope: Scope, launch: Launch | None) -> Job | None:
    """The job that would start that gateway: a loaded one before one that is not."""
    jobs = []
    for definition in _all(scope):
        starter = definition.starter(scope)
        if not launch or starter.reads_variables:
            continue
        if launch.is_made_by(starter.command, starter.variables):
            jobs.append(definition)
    return min(map(Job, jobs), key=lambda job: (not job.status, not job.enabled), default=None)


def _all(scope: Scope) -> Iterator[Definition]:
    yield from definitions(scope, "user")
    yield from definitions(scope, "system")
