"""claude-mem, the memory plugin for Claude Code."""

from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.systems.claude_mem.install import load_install
from notgreen.toolkit.discovery import pane_probes


def discover(scope: Scope) -> Outcome:
    install = load_install(scope)
    return pane_probes(__name__, scope, install, detail=str(install.data_dir))
