"""Units: is it really up, and does it stay up?"""

from collections.abc import Iterator

from notgreen.model.findings import Finding
from notgreen.readings.setup import ConfigFile
from notgreen.readings.units import Container, Daemon, JournalExcerpt, RemoteGhost, Service
from notgreen.rules.base import Moment, Readings
from notgreen.rules.setup.consequences import blamed_on, configs_started_by
from notgreen.rules.units.containers import judge_container
from notgreen.rules.units.daemons import judge_daemon
from notgreen.rules.units.services import judge_service, without_needless_searches


def judge(readings: Readings, moment: Moment) -> Iterator[Finding]:
    excerpts = {excerpt.id: excerpt for excerpt in readings.of(JournalExcerpt)}
    ghosts = {ghost.id: ghost.missing for ghost in readings.of(RemoteGhost)}
    broken = [config for config in readings.of(ConfigFile) if config.rejection]
    configs = readings.of(ConfigFile) if broken else []

    def explained(runner: Service | Container, row: Finding) -> Finding:
        return blamed_on(row, configs_started_by(runner, configs))

    services = [
        (
            service,
            explained(service, judge_service(service, excerpts.get(key), ghosts.get(key), moment)),
        )
        for service in without_needless_searches(readings.of(Service))
        for key in [service.id]
    ]
    containers = [explained(each, judge_container(each, moment)) for each in readings.of(Container)]
    yield from (finding for _, finding in services)
    yield from containers
    for daemon in readings.of(Daemon):
        own = [config for config in broken if config.gateway and config.gateway.id == daemon.id]
        yield blamed_on(judge_daemon(daemon, services, containers), own)
