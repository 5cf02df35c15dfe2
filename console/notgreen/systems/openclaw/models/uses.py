"""Who uses which model. One that is only declared raises no alarm."""

import re
from collections import Counter

from notgreen.access.shapes import dig
from notgreen.model.panes import Pane
from notgreen.readings.models import ConfiguredModel, UnrescuedError
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.agents import Agent
from notgreen.systems.openclaw.install import SYSTEM, Install
from notgreen.systems.openclaw.jobs.store import stored_jobs
from notgreen.systems.openclaw.models.cooldowns import Usage, cooldown_of, own_usage, shared_usage
from notgreen.systems.openclaw.models.providers import Providers
from notgreen.systems.openclaw.sessions.entries import Entry, read_entries
from notgreen.systems.openclaw.sessions.lifetime import finished
from notgreen.systems.openclaw.sessions.models import pinned_model
from notgreen.systems.openclaw.sessions.store import open_store
from notgreen.text.wording import count
from notgreen.toolkit.models.roster import Roster

_SIDE_TASKS = ("heartbeat", "subagents", "compaction")
# Once a fallback has been tried, the error starts "All models failed" instead.
_ONE_MODELS_ERROR = re.compile(r"(FailoverError: |LLM request (failed|rejected))")


def read_models(scope: Scope, install: Install) -> Outcome:
    return _Census(scope, install).take()


class _Census:
    def __init__(self, scope: Scope, install: Install) -> None:
        self._scope, self._install = scope, install
        self._roster = Roster(scope, SYSTEM, "", install.config_path)
        self._providers = Providers(scope, install)
        self._needed: dict[str, dict[str, ConfiguredModel]] = {a.id: {} for a in install.agents}

    def take(self) -> Outcome:
        roster, agents = self._roster, self._install.agents
        shared: dict[str, Usage] = {}
        for agent in agents:
            self._add_configured(agent)
        with roster.consulting("models of jobs", ("jobs", "jobs")):
            self._add_jobs()
            shared = shared_usage(self._install)
        for agent in agents:
            read_by: tuple[Pane, str] = "sessions", f"sessions-{agent.id}"
            with roster.consulting(f"pins and cooldowns of {agent.id}", read_by):
                usage = shared | own_usage(agent)
                try:
                    self._add_pins(agent)
                finally:
                    for model in self._needed[agent.id].values():
                        if cooldown := cooldown_of(usage, model.subject, agent.id):
                            model.cooldowns.append(cooldown)
        for route in self._providers.declared():
            roster.add(route)
        return roster.outcome()

    def _add(self, agent: Agent, user: str, model: str, fallbacks: list[str]) -> ConfiguredModel:
        route = self._providers.route
        chain = self._roster.add_chain(user, route(model), [route(each) for each in fallbacks])
        self._needed[agent.id].update((each.subject, each) for each in chain)
        return chain[0]

    def _add_configured(self, agent: Agent) -> None:
        if agent.model:
            self._add(agent, agent.id, agent.model, agent.fallbacks)
        for task in _SIDE_TASKS:
            chosen = dig(agent.settings, task, "model")
            model = dig(chosen, "primary") or chosen
            is_on = re.search("[1-9]", str(dig(agent.settings, task, "every") or "30m"))
            if isinstance(model, str) and model and is_on:
                self._add(agent, f"{task} of {agent.id}", model, [])

    def _add_jobs(self) -> None:
        agents = {agent.id: agent for agent in self._install.agents}
        for job in stored_jobs(self._scope, self._install):
            agent, payload = (
                agents.get(job.agent_id or "", self._install.default_agent),
                job.payload,
            )
            name = payload.model or agent.model
            if not (job.enabled and payload.kind == "agentTurn" and name):
                continue
            user, state = f"job {job.label}", job.state
            if payload.model or payload.fallbacks:
                self._add(agent, user, name, payload.fallbacks or [])
            inherited = [] if payload.model else agent.fallbacks
            fallbacks = inherited if payload.fallbacks is None else payload.fallbacks
            error = state.last_error if state.status == "error" else None
            if fallbacks and error and _ONE_MODELS_ERROR.match(error):
                failure = UnrescuedError(user, (state.last_run_at_ms or 0) / 1000, error)
                self._roster.add(self._providers.route(name)).unrescued.append(failure)

    def _add_pins(self, agent: Agent) -> None:
        with open_store(self._scope, self._install, agent) as store:
            pins = [
                pinned_model(self._install, agent, entry)
                for key, entry in read_entries(store).items()
                if isinstance(entry, Entry) and not finished(key, entry)
            ]
        for model, number in Counter(filter(None, pins)).items():
            self._add(agent, f"{count(number, 'pinned session')} of {agent.id}", model, [])
