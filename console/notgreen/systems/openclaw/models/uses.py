"""Who uses which model. One that is only declared raises no alarm."""

import re
from collections import Counter
from contextlib import suppress

from msgspec.structs import replace

from notgreen.access.shapes import dig
from notgreen.model.errors import Unreadable
from notgreen.readings.model_calls import ModelCall
from notgreen.readings.models import ConfiguredModel, UnrescuedError
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.agents import Agent
from notgreen.systems.openclaw.index.settings import search_of, why_off
from notgreen.systems.openclaw.install import Install
from notgreen.systems.openclaw.jobs.store import stored_jobs
from notgreen.systems.openclaw.models.providers import Providers
from notgreen.systems.openclaw.sessions.entries import Entry, read_entries
from notgreen.systems.openclaw.sessions.lifetime import finished
from notgreen.systems.openclaw.sessions.models import pinned_model
from notgreen.systems.openclaw.sessions.store import open_store
from notgreen.text.wording import count
from notgreen.toolkit.models.roster import Roster

# By task: where its model is named, and whether it is offered tools.
_SIDE_TASKS = {
    "heartbeat": (("heartbeat", "model"), True),
    "subagents": (("subagents", "model"), True),
    "compaction": (("compaction", "model"), False),
    "memory flush": (("compaction", "memoryFlush", "model"), True),
    "titles": (("utilityModel",), False),
    "images": (("imageModel",), False),
    "PDFs": (("pdfModel",), False),
}
# Once a fallback has been tried, the error starts "All models failed" instead.
_ONE_MODELS_ERROR = re.compile(r"(FailoverError: |LLM request (failed|rejected))")


class Uses:
    def __init__(self, scope: Scope, install: Install, roster: Roster) -> None:
        self._scope, self._install, self._roster = scope, install, roster
        self.providers = Providers(scope, install)
        self.chains: dict[str, list[ConfiguredModel]] = {}
        """By agent, its primary model and then the fallbacks."""
        self._jobs_with_a_model: set[str] = set()
        self._pinned: set[str] = set()

    def add_primary(self, agent: Agent, model: str) -> None:
        self.chains[agent.id] = self._add(agent, agent.id, model, agent.fallbacks)
        self.chains[agent.id][0].primary_for.append(agent.id)

    def add_side_models(self, agent: Agent) -> None:
        for task, (keys, tools) in _SIDE_TASKS.items():
            chosen = dig(agent.settings, *keys)
            model = dig(chosen, "primary") or chosen
            is_on = re.search("[1-9]", str(dig(agent.settings, task, "every") or "30m"))
            if isinstance(model, str) and model and is_on:
                route = self.providers.route(model)
                route = replace(route, tools=tools and route.tools)
                self._roster.add(route, f"{task} of {agent.id}", agent.id)
        with suppress(Unreadable):  # Index reports it
            search = search_of(self._install, agent)
            embeds = search.model and search.provider not in ("none", "local")
            if embeds and not why_off(self._install, search):
                route = self.providers.embedder(search)
                self._roster.add(route, f"memory search of {agent.id}", agent.id)

    def add_jobs(self) -> None:
        agents = {agent.id: agent for agent in self._install.agents}
        for job in stored_jobs(self._scope, self._install):
            agent = agents.get(job.agent_id or "", self._install.default_agent)
            payload, name = job.payload, job.payload.model or agent.model
            if payload.model:
                self._jobs_with_a_model.add(job.id)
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
                self._roster.add(self.providers.route(name)).unrescued.append(failure)

    def add_pins(self, agent: Agent) -> None:
        pins: Counter[str] = Counter()
        with open_store(self._scope, self._install, agent) as store:
            for key, entry in read_entries(store).items():
                if isinstance(entry, Entry) and (pin := pinned_model(self._install, agent, entry)):
                    pins.update([] if finished(key, entry) else [pin])
                    if entry.model_override_source != "auto":
                        self._pinned.add(key)
        for model, number in pins.items():
            self._add(agent, f"{count(number, 'pinned session')} of {agent.id}", model, [])

    def was_for_the_primary(self, agent: Agent, call: ModelCall) -> bool:
        if call.session in self._pinned or call.job in self._jobs_with_a_model:
            return False
        if call.kind == "heartbeat":
            return not dig(agent.settings, "heartbeat", "model")
        return call.kind != "other"

    def _add(
        self, agent: Agent, user: str, model: str, fallbacks: list[str]
    ) -> list[ConfiguredModel]:
        route = self.providers.route
        return self._roster.add_chain(user, route(model), list(map(route, fallbacks)), agent.id)
