"""OpenClaw, from 2026.4 on."""

from pathlib import Path

from msgspec.structs import replace

from notgreen.readings.agents import DeclaredAgent
from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.folders import find_profiles, main_state_dir
from notgreen.systems.openclaw.install import SYSTEM, load_install
from notgreen.toolkit.discovery import pane_probes, panes_of, with_profiles


def discover(scope: Scope) -> Outcome:
    profiles = [
        Probe(
            name=f"profile-{name}",
            panes=panes_of(__name__),
            read=call(survey, folder, name),
            scope=replace(scope, place=f"{scope.place}.{name}".lstrip(".")),
            path=folder,
        )
        for name, folder in find_profiles(scope).items()
    ]
    return with_profiles(lambda: survey(scope, main_state_dir(scope), ""), profiles)


def survey(scope: Scope, state_dir: Path, profile: str) -> Outcome:
    scope, install = load_install(scope, state_dir, profile)
    outcome = pane_probes(__name__, scope, install, detail=install.release or "version unknown")
    outcome.examined = len(install.agents)
    outcome.readings += [
        DeclaredAgent(
            system=SYSTEM,
            owner="",
            subject=agent.id,
            key=f"agent:{agent.id}",
            runs_on="OpenClaw",
            model=agent.model,
            gateway_id=install.gateway_id,
        )
        for agent in install.agents
    ]
    return outcome
