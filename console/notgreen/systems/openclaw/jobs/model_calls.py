"""Finds the model calls that a job's last run made."""

from contextlib import suppress

from notgreen.access import tracking
from notgreen.model.errors import Unreadable
from notgreen.readings.model_calls import ModelCall
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.agents import Agent
from notgreen.systems.openclaw.calls import model_calls
from notgreen.systems.openclaw.install import Install
from notgreen.systems.openclaw.jobs.formats import Job

_SLACK = 1.0


class RunCalls:
    """Reads an agent's transcripts once, and only if one of its jobs is asked about."""

    def __init__(self, scope: Scope, install: Install) -> None:
        self._scope = scope
        self._install = install
        self._by_agent: dict[str, list[ModelCall]] = {}

    def of(self, job: Job, agent: Agent, began: float, ended: float) -> list[ModelCall]:
        if job.payload.kind == "command":
            return []
        calls = [call for call in self._all(agent) if began <= call.at <= ended + _SLACK]
        if job.payload.kind == "agentTurn":
            return [call for call in calls if call.job == job.id]
        if job.wake_mode != "now" and not job.is_heartbeat:
            return []  # its run only left a note for the next heartbeat
        # A heartbeat answers for it, and may have nothing to say.
        own = [c for c in calls if c.kind in ("job", "heartbeat") and c.job in ("", job.id)]
        return [call for call in own[-1:] if call.outcome == "error"]

    def _all(self, agent: Agent) -> list[ModelCall]:
        if agent.id not in self._by_agent:
            self._by_agent[agent.id] = []
            # Spend reports transcripts that cannot be read. A chat is no reason to read jobs again.
            with suppress(Unreadable), tracking.unwatched():
                self._by_agent[agent.id] = model_calls(self._scope, self._install, agent).calls
        return self._by_agent[agent.id]
