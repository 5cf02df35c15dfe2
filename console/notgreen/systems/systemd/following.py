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

_ASK_SECONDS = 2.0
"""How often the manager is asked even though it has announced nothing. A frozen one never would."""
HEARTBEAT = 2 * _ASK_SECONDS
_REST = 0.2
_RECONNECT_SECONDS = 0.5


def backend(scope: Scope) -> str:
    chosen = scope.config.units.backend
    if chosen == "auto":
        return "pystemd" if importlib.util.find_spec("pystemd") else "systemctl"
    return chosen


def follow(scope: Scope, manager: Manager, managers: int) -> Iterator[Outcome | None]:
    while True:
        client, through = _connect(scope, manager)
        inventory = Inventory(scope, manager, client, managers)
        inventory.survey()
        yield inventory.outcome(through)
        try:
            yield from _updates(client, inventory, through)
        except Unreadable:
            # A package upgrade re-executes the manager, which drops its direct connections.
            time.sleep(_RECONNECT_SECONDS)


def _updates(client: Client, inventory: Inventory, through: str) -> Iterator[Outcome | None]:
    asked = surveyed = time.monotonic()
    while True:
        if inventory.read(client.changes(_ASK_SECONDS)):
            yield inventory.outcome(through)
            time.sleep(_REST)
        if time.monotonic() - surveyed >= client.survey_seconds:
            asked = surveyed = time.monotonic()
            yield inventory.outcome(through) if inventory.survey() else None
        elif time.monotonic() - asked >= _ASK_SECONDS:
            asked = time.monotonic()
            client.unit_path()
            yield None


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
