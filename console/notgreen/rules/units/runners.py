"""Which unit or container runs a gateway, and which others try to."""

from msgspec import Struct

from notgreen.model.findings import Finding
from notgreen.readings.launch import starts_gateway
from notgreen.readings.units import Container, Daemon, Service

Judged = tuple[Service, Finding]


class Runners(Struct):
    row: Finding | None
    service: Service | None = None
    rivals: list[Judged] = []
    """Other units that start the same gateway."""
    container: Container | None = None


def gateway_starters(services: list[Judged]) -> list[Judged]:
    """The few units that may start any gateway."""
    return [
        each
        for each in services
        if (starter := each[0].starter) and starts_gateway("", starter.command)
    ]


def runners_of(
    daemon: Daemon,
    services: list[Judged],
    starters: list[Judged],
    containers: list[tuple[Container, Finding]],
) -> Runners:
    named = [each for each in containers if each[0].subject == daemon.container]
    for container, row in sorted(named, key=lambda each: each[0].phase == "stopped"):
        return Runners(row, container=container)  # two engines may each have one of that name
    starters = [each for each in starters if _starts(each[0], daemon)]
    holders = (each for each in services if _holds(each[0], daemon))
    holder = next(holders, None) if daemon.group else None
    if holder or daemon.group:
        others = [each for each in starters if each is not holder]
        rivals = [each for each in others if _competes(each[0], bool(holder or daemon.supervisor))]
        if holder or starters:
            return Runners(holder and holder[1], holder and holder[0], rivals)
    namesakes = (each for each in services if each[0].subject == daemon.unit)
    candidates = starters or [each for each in namesakes if not _is_anothers(each[0], daemon)]
    if not candidates and daemon.program:
        words = daemon.program.split()
        failing = (
            each
            for each in services
            if each[1].verdict == "fail" and not _is_anothers(each[0], daemon)
        )
        candidates = [each for each in failing if all(word in each[0].runs for word in words)]
    if daemon.pid:
        candidates = [each for each in candidates if each[0].phase != "stopped"]
    if not candidates:
        return Runners(None)
    service, row = min(
        candidates, key=lambda each: (each[1].verdict != "fail", each[0].phase == "stopped")
    )
    active = [each for each in starters if each[0].phase in ("up", "waiting")]
    rivals = [each for each in active if each[0] is not service] if len(active) > 1 else []
    return Runners(row, service, rivals)


def _starts(service: Service, daemon: Daemon) -> bool:
    starter, launch = service.starter, daemon.launch
    if not starter or not launch:
        return False
    # A file of variables, which is not read here, may point it at another folder.
    in_doubt = starter.reads_variables and launch.folder_variable not in starter.variables
    if in_doubt and service.subject != daemon.unit:
        return False
    return launch.is_made_by(starter.command, starter.variables)


def _is_anothers(service: Service, daemon: Daemon) -> bool:
    """Each account's gateway has a unit of the same name, with the same command."""
    return service.starter is not None and service.starter.account not in ("", daemon.account)


def _holds(service: Service, daemon: Daemon) -> bool:
    """Not the service of a terminal or a login that it was merely started from."""
    if not service.group or not f"{daemon.group}/".startswith(f"{service.group}/"):
        return False
    is_main = service.starter is not None and service.starter.pid == daemon.pid
    return is_main or service.subject == daemon.unit or _starts(service, daemon)


def _competes(service: Service, is_supervised: bool) -> bool:
    """Running a gateway by hand while its unit is stopped is a choice, and no conflict."""
    at_boot = service.starter is not None and service.starter.enabled
    return service.phase in ("up", "waiting") or (at_boot and is_supervised)
