"""OpenClaw, from 2026.4 on."""

from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from notgreen.access import files
from notgreen.model.errors import Unreadable
from notgreen.model.pages import READ, SEARCH, WRITE
from notgreen.readings.agents import DeclaredAgent
from notgreen.readings.calls import call, call_by_name
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.folders import find_profiles, main_state_dir
from notgreen.systems.openclaw.install import SYSTEM, Install, find_config, load_install
from notgreen.systems.openclaw.layout import LAYOUT
from notgreen.toolkit.discovery import pane_probes, panes_of, with_profiles
from notgreen.toolkit.homes.entering import forbidden
from notgreen.toolkit.setup.config_files import Malformed
from notgreen.toolkit.setup.last_run import last_run_text

_PAGES = {
    READ: ("prompt.page", "read_prompt"),
    WRITE: ("recall.writes", "read_writes"),
    SEARCH: ("recall.search", "search_page"),
}


def discover(scope: Scope) -> Outcome:
    if scope.used_by and (refusal := forbidden(scope, LAYOUT)):
        return refusal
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
    if refusal := forbidden(scope, LAYOUT, state_dir):
        return refusal
    try:
        return _survey(*load_install(scope, state_dir, profile))
    except Unreadable as error:
        path = find_config(scope, state_dir, profile)
        if isinstance(error, Malformed):
            last_good = path.with_name(f"{path.name}.last-good")
            with suppress(Unreadable):  # a running gateway goes on with these settings, too
                if earlier := last_run_text(scope, path) or files.read_text(last_good):
                    return _survey(*load_install(scope, state_dir, profile, earlier))
        # Nothing else can be read, but Setup can still say what is wrong with the config.
        from notgreen.systems.openclaw.setup import config_probe  # with most of the other readers

        scope, bare = load_install(scope, state_dir, profile, "{}")
        probe = replace(config_probe(scope, bare), scope=scope)
        return Outcome(state="unreadable", detail=str(error), probes=[probe])


def _survey(scope: Scope, install: Install) -> Outcome:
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
            pages={
                kind: call_by_name(f"{__name__}.{module}", function, install, agent)
                for kind, (module, function) in _PAGES.items()
            },
        )
        for agent in install.agents
    ]
    return outcome
