"""Units: is it really up, and does it stay up?"""

from collections.abc import Iterator

from msgspec.structs import replace

from notgreen.model.findings import Finding
from notgreen.readings.setup import ConfigFile
from notgreen.readings.units import Container, Daemon, JournalExcerpt, Orphans, RemoteGhost, Service
from notgreen.rules.base import Moment, Readings
from notgreen.rules.setup.consequences import blamed_on, configs_started_by
from notgreen.rules.units.containers import judge_container
from notgreen.rules.units.daemons import judge_daemon
from notgreen.rules.units.leaks import judge_orphans
from notgreen.rules.units.runners import gateway_starters, runners_of
from notgreen.rules.units.services import as_journalled, judge_service, without_needless_searches


def judge(readings: Readings, moment: Moment) -> Iterator[Finding]:
    excerpts = {excerpt.id: excerpt for excerpt in readings.of(JournalExcerpt)}
    ghosts = {ghost.id: ghost.missing for ghost in readings.of(RemoteGhost)}
    broken = [config for config in readings.of(ConfigFile) if config.rejection]
    configs = readings.of(ConfigFile) if broken else []

    def explained(runner: Service | Container, row: Finding) -> Finding:
        return blamed_on(row, configs_started_by(runner, configs))

    services = []
    for service in without_needless_searches(readings.of(Service)):
        excerpt = excerpts.get(service.id)
        service = as_journalled(service, excerpt)
        row = moment.judged(judge_service, service, excerpt, ghosts.get(service.id))
        services.append((service, explained(service, row)))
    containers = [
        (each, explained(each, judge_container(each, moment))) for each in readings.of(Container)
    ]
    rows = {row.id: row for _, row in services}
    daemons = readings.of(Daemon)
    starters = gateway_starters(services)
    for daemon in daemons:
        runners = runners_of(daemon, services, starters, containers)
        own = [config for config in broken if config.gateway and config.gateway.id == daemon.id]
        yield blamed_on(judge_daemon(daemon, runners, moment), own)
        for _, rival in runners.rivals:
            if daemon.answer == "answers" and rival.state in ("crash-loop", "failed"):
                really = f"It cannot start, because {daemon.subject} already runs. {rival.really}"
                rows[rival.id] = replace(rival, really=really, cause=daemon.id)
    yield from rows.values()
    yield from (row for _, row in containers)
    for orphans in readings.of(Orphans):
        yield from judge_orphans(orphans, daemons)
