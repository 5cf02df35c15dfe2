"""Claude Code."""

from notgreen.model.pages import READ
from notgreen.readings.agents import DeclaredAgent
from notgreen.readings.base import Unjudged
from notgreen.readings.calls import call_by_name
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.systems.claude_code.install import SYSTEM, load_install
from notgreen.systems.claude_code.layout import LAYOUT
from notgreen.toolkit.discovery import pane_probes
from notgreen.toolkit.homes.entering import forbidden


def discover(scope: Scope) -> Outcome:
    if refusal := forbidden(scope, LAYOUT):
        return refusal
    install = load_install(scope)
    outcome = pane_probes(__name__, scope, install, detail=str(install.folder))
    agent = DeclaredAgent(system=SYSTEM, owner="", subject=SYSTEM, runs_on="Claude Code")
    agent.pages = {READ: call_by_name(f"{__name__}.prompt.page", "read_prompt", install)}
    outcome.readings.append(agent)
    if install.state_error:
        reason = f"The projects cannot be listed. {install.state_error}"
        outcome.readings.append(
            Unjudged(pane="budgets", system=SYSTEM, owner="", subject="projects", reason=reason)
        )
    return outcome
