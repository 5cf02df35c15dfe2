"""claude-mem, the memory plugin for Claude Code."""

from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.readings.setup import Guess
from notgreen.systems.claude_mem.install import SYSTEM, load_install
from notgreen.systems.claude_mem.layout import LAYOUT
from notgreen.toolkit.discovery import pane_probes
from notgreen.toolkit.homes.entering import entered, forbidden


def discover(scope: Scope) -> Outcome:
    if refusal := forbidden(scope, LAYOUT):
        return refusal
    scope = entered(scope, LAYOUT.folder_in(scope.home, scope.env))
    install = load_install(scope)
    outcome = pane_probes(__name__, scope, install, detail=str(install.data_dir))
    outcome.readings += [
        Guess(
            system=SYSTEM,
            owner="",
            subject=path.name,
            key=install.settings_files[path],
            panes=("models", "upkeep", "recall"),
        )
        for path in install.broken_files
    ]
    return outcome
