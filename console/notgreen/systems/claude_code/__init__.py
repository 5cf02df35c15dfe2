"""Claude Code."""

from notgreen.readings.agents import DeclaredAgent
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.systems.claude_code.install import SYSTEM, load_install
from notgreen.toolkit.discovery import pane_probes


def discover(scope: Scope) -> Outcome:
    install = load_install(scope)
    outcome = pane_probes(__name__, scope, install, detail=str(install.folder))
    agent = DeclaredAgent(system=SYSTEM, owner="", subject=SYSTEM, runs_on="Claude Code")
    outcome.readings.append(agent)
    return outcome
