"""Claude Code's own memory files."""

from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.systems.claude_code.install import load_install
from notgreen.toolkit.discovery import pane_probes


def discover(scope: Scope) -> Outcome:
    install = load_install(scope)
    return pane_probes(__name__, scope, install, detail=str(install.folder))
