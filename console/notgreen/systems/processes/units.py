"""One row for the helper processes that this user's agents have left behind."""

import psutil

from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.readings.units import Orphans
from notgreen.toolkit.units.leaks import orphans, talks_to_its_parent

_AGAIN_SECONDS = 10.0


def read_orphans(scope: Scope) -> Outcome | None:
    def is_helper(process: psutil.Process) -> bool:
        command = " ".join(process.cmdline())
        return (
            any(word in command for word in scope.config.units.helper_words)
            and talks_to_its_parent(process)
            and process.environ().get("HOME") == str(scope.home)
        )

    if not (piles := orphans(scope, scope.config.units.helper_words, is_helper)):
        return None
    reading = Orphans(system="processes", owner="", subject="orphans", piles=piles)
    return Outcome(readings=[reading], examined=len(piles), again_in=_AGAIN_SECONDS)
