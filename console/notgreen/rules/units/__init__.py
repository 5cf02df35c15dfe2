"""Units: is it really up, and does it stay up?"""

from collections.abc import Iterator

from notgreen.model.findings import Finding
from notgreen.readings.units import Container, Daemon, JournalExcerpt, RemoteGhost, Service
from notgreen.rules.base import Moment, Readings
from notgreen.rules.units.containers import judge_container
from notgreen.rules.units.daemons import judge_daemon
from notgreen.rules.units.services import judge_service, without_needless_searches


def judge(readings: Readings, moment: Moment) -> Iterator[Finding]:
    excerpts = {excerpt.id: excerpt for excerpt in readings.of(JournalExcerpt)}
    ghosts = {ghost.id: ghost.missing for ghost in readings.of(RemoteGhost)}
    services = [
        (service, judge_service(service, excerpts.get(key), ghosts.get(key), moment))
        for service in without_needless_searches(readings.of(Service))
        for key in [service.id]
    ]
    containers = [judge_container(container, moment) for container in readings.of(Container)]
    yield from (finding for _, finding in services)
    yield from containers
    for daemon in readings.of(Daemon):
        yield judge_daemon(daemon, services, containers)
