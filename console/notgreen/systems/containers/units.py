"""Turns an engine's containers into readings."""

from contextlib import suppress
from typing import Any

from notgreen.access.shapes import dig, shaped
from notgreen.model.errors import Absent, Unreadable
from notgreen.readings.base import Reading, Unjudged
from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.readings.units import Container
from notgreen.systems.containers.engine import Engine
from notgreen.systems.containers.formats import Inspected, inspect, log_text
from notgreen.systems.containers.homes import homes_in
from notgreen.systems.containers.restart import RestartContainer
from notgreen.text.wording import one_line
from notgreen.toolkit.units.usage import group_of, group_usage

_UNSETTLED_SECONDS = 10.0
_FIRST_WAIT, _LONGEST_WAIT, _RESETS_AFTER = 0.1, 60.0, 10.0
"""Docker doubles its wait at each restart, until a run has lasted ten seconds."""


def read_containers(scope: Scope, engine: Engine) -> Outcome:
    """The list has no restart counts, so each container is inspected."""
    listed = shaped(engine.json("/containers/json?all=true"), list[dict[str, Any]], engine.socket)
    readings: list[Reading] = []
    inspected: dict[str, Inspected] = {}
    for entry in listed:
        container_id, known_as = str(entry.get("Id")), entry.get("Names")
        # A name with a second slash is another container's link to this one.
        name = min(map(str, known_as or [container_id[:12]]), key=lambda name: name.count("/"))
        names = {"system": engine.client, "owner": engine.owner, "subject": name.lstrip("/")}
        try:
            with suppress(Absent):  # removed since it was listed
                found = inspected[names["subject"]] = inspect(engine, container_id)
                readings.append(_reading(scope, engine, names, found))
        except Unreadable as error:
            readings.append(Unjudged(**dict[str, Any](names), pane="units", reason=str(error)))
    again_in = _UNSETTLED_SECONDS if any(map(_is_unsettled, readings)) else None
    return Outcome(
        readings=readings,
        examined=len(listed),
        detail=engine.socket,
        again_in=again_in,
        homes=homes_in(scope, engine, inspected),
    )


def _is_unsettled(reading: Reading) -> bool:
    return isinstance(reading, Container) and (reading.starting or reading.phase == "waiting")


def log_lines(scope: Scope, engine: Engine, container_id: str) -> list[str]:
    query = "stdout=true&stderr=true&timestamps=true&tail=500"
    return log_text(engine.ask(f"/containers/{container_id}/logs?{query}").body).splitlines()


def _reading(scope: Scope, engine: Engine, names: dict[str, Any], found: Inspected) -> Container:
    state, limits = found.state, scope.config.units
    # Podman may also sit behind a socket that is named after Docker.
    patience = limits.just_started if engine.client == "podman" else limits.settle
    phase = "waiting" if found.may_come_back(patience) else found.phase
    unhealthy = phase == "up" and dig(state.health, "Status") == "unhealthy"
    checks = dig(state.health, "Log") if unhealthy else None
    container = Container(
        **names,
        phase=phase,
        says=state.status,
        starting=phase == "up" and dig(state.health, "Status") == "starting",
        restarts=found.restart_count,
        started_at=found.started,
        image=found.image,
        mounts=[str(each["Source"]) for each in found.mounts or () if each.get("Source")],
        unhealthy=unhealthy,
        complaint=one_line(str(dig(checks[-1], "Output")) if checks else state.error),
        client=engine.client,
        offers={"restart": call(RestartContainer, engine, found.id, names["subject"])},
        logs=call(log_lines, engine, found.id),
    )
    # The engine's own statistics take a second each. Its pids may be a virtual machine's.
    if phase == "up" and found.started and found.id in (group := group_of(state.pid)):
        container.usage = group_usage(group, found.started)
    if phase != "up":
        container.ran_for, container.exit = found.ran_for, found.exit
        container.clean_exit = not state.exit_code
    if state.status == "restarting":
        doublings = min(found.restart_count, 10) if (found.ran_for or 0) < _RESETS_AFTER else 0
        container.delay, container.backs_off = min(_FIRST_WAIT * 2**doublings, _LONGEST_WAIT), True
    return container
