"""Puts together each model's users, its turns, its logins and its cooldowns."""

import time
from contextlib import suppress

from msgspec.structs import replace

from notgreen.model.errors import Absent, Unreadable
from notgreen.model.panes import Pane
from notgreen.readings.model_calls import ModelCall
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.agents import Agent
from notgreen.systems.openclaw.calls import model_calls
from notgreen.systems.openclaw.install import SYSTEM, Install
from notgreen.systems.openclaw.log import read_log
from notgreen.systems.openclaw.models.auth_store import AuthStore, own_store, shared_store
from notgreen.systems.openclaw.models.cooldowns import cooldown_of, last_refusal
from notgreen.systems.openclaw.models.failovers import FAILED_TRY, is_known, logged_failures
from notgreen.systems.openclaw.models.logins import REFRESH_FAILED, logins_by_provider
from notgreen.systems.openclaw.models.uses import Uses
from notgreen.toolkit.logs import Entry
from notgreen.toolkit.models.roster import Roster
from notgreen.toolkit.models.turns import takeover


def read_models(scope: Scope, install: Install) -> Outcome:
    return _Census(scope, install).take()


class _Census:
    def __init__(self, scope: Scope, install: Install) -> None:
        self._scope, self._install = scope, install
        self._now = scope.now or time.time()
        self._roster = Roster(scope, SYSTEM, "", install.config_path)
        self._uses = Uses(scope, install, self._roster)

    def take(self) -> Outcome:
        roster, uses, agents = self._roster, self._uses, self._install.agents
        for agent in agents:
            if agent.model:
                uses.add_primary(agent, agent.model)
        for agent in agents:
            uses.add_side_models(agent)
        shared, stores = AuthStore(), {}
        with roster.consulting("models of jobs", ("jobs", "jobs")):
            uses.add_jobs()
            shared = shared_store(self._install)
        for agent in agents:
            read_by: tuple[Pane, str] = "sessions", f"sessions-{agent.id}"
            with roster.consulting(f"pins and cooldowns of {agent.id}", read_by):
                stores[agent.id] = own_store(agent, shared)
                self._add_history(agent)
        for route in uses.providers.declared():
            roster.add(route)
        log = self._log()
        for _, model in roster.models():
            roster.add_turns(model, list(logged_failures(self._install, log, model)))
        # Until there was a shared store, the other agents borrowed the main one's logins.
        lent = AuthStore() if shared.profiles else stores.get("main", AuthStore())
        inherited = shared | replace(lent, usage={}, order={})
        for agent in agents:
            self._add_auth(agent, inherited | stores.get(agent.id, AuthStore()), log)
        return roster.outcome()

    def _add_history(self, agent: Agent) -> None:
        roster, uses = self._roster, self._uses
        with suppress(Absent):
            uses.add_pins(agent)
        found = model_calls(self._scope, self._install, agent)
        by_model: dict[str, list[ModelCall]] = {}
        for call in found.calls:
            by_model.setdefault(call.model, []).append(call)
        own = [call for call in found.calls if uses.was_for_the_primary(agent, call)]
        if not agent.model and own:  # OpenClaw chose one itself
            uses.add_primary(agent, own[-1].model)
        known = {model.subject.lower(): model for _, model in roster.models()}
        for name, calls in by_model.items():
            if name.lower() in known or calls[-1].at > self._now - 86400:
                model = known.get(name.lower()) or roster.add(uses.providers.route(name))
                roster.add_calls(model, calls, agent.id)
        if chain := uses.chains.get(agent.id):
            names, place = [each.subject for each in chain], str(self._install.state_dir)
            chain[0].takeovers += filter(None, [takeover(self._scope, agent.id, names, place, own)])
        if found.troubles:
            raise Unreadable(found.troubles[0])

    def _log(self) -> list[Entry]:
        with suppress(Unreadable):  # it only adds to the transcripts and the auth store
            since = self._now - self._scope.config.models.errors_within
            wanted = FAILED_TRY, REFRESH_FAILED
            return read_log(self._scope, self._install, since=since, containing=wanted)
        return []

    def _add_auth(self, agent: Agent, store: AuthStore, log: list[Entry]) -> None:
        roster = self._roster
        for provider, logins in logins_by_provider(self._install, store, log).items():
            roster.add_logins(agent.id, provider, logins)
        used = [
            (r.provider, m) for r, m in roster.models() if agent.id in m.agents and not r.embeds
        ]
        for _, model in used:
            model.cooldowns += filter(None, [cooldown_of(store, model.subject, agent.id)])
        # The store names no model, so its word counts only where nothing else saw the failure.
        for provider, first in dict(reversed(used)).items():
            siblings = [model for route, model in roster.models() if route.provider == provider]
            refusal = last_refusal(store, provider, agent.id)
            worked_at = max(model.last_success or 0 for model in siblings)
            if (
                refusal
                and worked_at < refusal.at <= self._now
                and not is_known(refusal.at, siblings)
            ):
                roster.add_turns(first, [refusal])
