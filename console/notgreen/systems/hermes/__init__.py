"""Hermes Agent, with its profiles."""

from pathlib import Path

from notgreen.model.pages import READ, WRITE
from notgreen.readings.agents import DeclaredAgent
from notgreen.readings.calls import call, call_by_name
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope
from notgreen.readings.setup import Guess
from notgreen.systems.hermes.install import SYSTEM, find_profiles, load_install, root_of
from notgreen.systems.hermes.layout import LAYOUT
from notgreen.toolkit.discovery import pane_probes, panes_of, with_profiles
from notgreen.toolkit.homes.entering import entered, forbidden


def discover(scope: Scope) -> Outcome:
    if refusal := forbidden(scope, LAYOUT):
        return refusal
    root = root_of(scope)
    profiles = [
        Probe(
            name=f"profile-{name}",
            panes=panes_of(__name__),
            read=call(survey, root, name),
            path=folder,
        )
        for name, folder in find_profiles(root).items()
    ]
    return with_profiles(lambda: survey(scope, root, "default"), profiles)


def survey(scope: Scope, root: Path, profile: str) -> Outcome:
    folder = root if profile == "default" else root / "profiles" / profile
    if refusal := forbidden(scope, LAYOUT, folder):
        return refusal
    scope = entered(scope, folder)
    install = load_install(scope, root, profile)
    outcome = pane_probes(__name__, scope, install, detail=str(install.home))
    outcome.readings.append(
        DeclaredAgent(
            system=SYSTEM,
            owner="",
            subject=profile,
            key=f"agent:{profile}",
            runs_on="Hermes",
            model=install.model,
            gateway_id=install.gateway_id,
            pages={
                READ: call_by_name(f"{__name__}.sessions.page", "read_prompt", root, profile),
                WRITE: call_by_name(f"{__name__}.writes", "read_writes", install),
            },
        )
    )
    if install.settings_are_guessed:
        panes = ("budgets", "models", "sessions", "jobs", "setup")
        guess = Guess(system=SYSTEM, owner=profile, subject="config.yaml", panes=panes)
        outcome.readings.append(guess)
    return outcome
