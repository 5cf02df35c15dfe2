"""Docker and Podman containers, through the Engine API that both serve."""

import os

from notgreen.access import commands
from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope
from notgreen.systems.containers.engine import Engine, configured, usual_engines
from notgreen.systems.containers.podman_command import PodmanCommand
from notgreen.systems.containers.rootless import further_engines
from notgreen.toolkit.systemd.manager import booted

_ANSWER_SECONDS = 2.5
_COMMAND_SECONDS = 20.0


def discover(scope: Scope) -> Outcome | None:
    if not scope.primary or not scope.live:
        return None
    named = scope.config.units.container_sockets
    engines = usual_engines(scope) if named is None else configured(scope, named)
    if named is None:
        engines += further_engines(scope, list(engines))
    if not engines:
        return Outcome(state="absent", detail="no Docker or Podman socket")
    outcome = Outcome()
    for engine in engines:
        if named is None and (why := _why_not_asked(engine)):
            outcome.not_watched.append(f"containers behind {engine.socket} ({why})")
            continue
        from notgreen.systems.containers.units import read_containers

        outcome.probes.append(
            Probe(
                name=f"{engine.client}-{engine.owner}",
                panes=("units",),
                read=call(read_containers, engine),
                every=scope.config.units.every,
                deadline=_COMMAND_SECONDS if isinstance(engine, PodmanCommand) else None,
                finds_homes=True,
            )
        )
    return outcome


def _why_not_asked(engine: Engine) -> str:
    if isinstance(engine, PodmanCommand):
        return ""
    if not os.access(engine.socket, os.W_OK):
        return "no permission"
    if engine.socket == "/run/docker.sock" and _docker_is_at_rest():
        return "Docker is stopped, and asking would start it"
    return ""


def _docker_is_at_rest() -> bool:
    """systemd keeps a link for each service that runs, but none for a socket."""
    if not booted() or os.path.lexists("/run/systemd/units/invocation:docker.service"):
        return False
    asked = ["systemctl", "is-active", "--quiet", "docker.socket"]
    return commands.run(asked, timeout=_ANSWER_SECONDS).status == 0
