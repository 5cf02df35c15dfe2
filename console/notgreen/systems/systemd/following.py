"""The resident that follows one manager."""

import importlib.util
import time
from collections.abc import Iterator

from notgreen.model.errors import Unreadable
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.systems.systemd.inventory import Inventory
from notgreen.toolkit.systemd.client import Client
from notgreen.toolkit.systemd.manager import Manager
from notgreen.toolkit.systemd.systemctl import Systemctl

_WAIT_SECONDS = 2.0
_LONGEST_BETWEEN_SURVEYS = 14.0
_REST = 0.2
_RECONNECT_SECONDS = 0.5


def backend(scope: Scope) -> str:
    chosen = scope.config.units.backend
    if chosen == "auto":
        return "pystemd" if importlib.util.find_spec("pystemd") else "systemctl"
    return chosen


def heartbeat(scope: Scope) -> float:
    return _between_surveys(scope) + _WAIT_SECONDS


def _between_surveys(scope: Scope) -> float:
    """The manager is asked even though it has announced nothing. A frozen one never would."""
    return min(scope.config.refresh.poll / 4, scope.config.units.every, _LONGEST_BETWEEN_SURVEYS)


def follow(scope: Scope, manager: Manager, managers: int) -> Iterator[Outcome | None]:
    while True:
        client, through = _connect(scope, manager)
        inventory = Inventory(scope, manager, client, managers)
        inventory.survey()
        yield inventory.outcome(through)
        try:
            yield from _updates(client, inventory, through, _between_surveys(scope))
        except Unreadable:
            # A package upgrade re-executes the manager, which drops its direct connections.
            time.sleep(_RECONNECT_SECONDS)


def _updates(
    client: Client, inventory: Inventory, through: str, every: float
) -> Iterator[Outcome | None]:
    surveyed, changed = time.monotonic(), 0.0
    while True:
        if inventory.read(client.changes(_WAIT_SECONDS)):
            yield inventory.outcome(through)
            time.sleep(_REST)
            changed = time.monotonic()
        in_doubt = not client.hears_everything and (changed > surveyed or inventory.is_unsettled)
        if time.monotonic() - surveyed >= (_WAIT_SECONDS if in_doubt else every):
            surveyed = time.monotonic()
            yield inventory.outcome(through) if inventory.survey() else None


def _connect(scope: Scope, manager: Manager) -> tuple[Client, str]:
    if backend(scope) == "pystemd":
        try:
            from notgreen.toolkit.systemd.bus import Bus
        except ImportError as error:
            if scope.config.units.backend == "pystemd":
                raise Unreadable(
                    f"units.backend is pystemd, which will not load: {error}"
                ) from None
        else:
            return Bus(manager), "through pystemd"
    return Systemctl(manager), "through systemctl"
