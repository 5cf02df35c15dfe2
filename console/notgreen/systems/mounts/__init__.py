"""The box's mounts: the kernel's table, fstab and `[[mount]]`."""

from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.toolkit.discovery import pane_probes


def discover(scope: Scope) -> Outcome | None:
    return pane_probes(__name__, scope) if scope.primary and scope.live else None
