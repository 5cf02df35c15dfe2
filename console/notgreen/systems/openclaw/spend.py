"""What each of OpenClaw's agents has used."""

from functools import cache

from notgreen.access.shapes import dig
from notgreen.readings.calls import call
from notgreen.readings.model_calls import Billing
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.agents import Agent
from notgreen.systems.openclaw.calls import model_calls
from notgreen.systems.openclaw.install import SYSTEM, Install
from notgreen.systems.openclaw.jobs import stored_jobs
from notgreen.systems.openclaw.sessions.models import is_paid
from notgreen.toolkit.spend.usage import PaidJob, usage_of

_ONLY_BY_SUBSCRIPTION = ("openai-codex", "codex", "github-copilot", "claude-cli")
_ALSO_BY_SUBSCRIPTION = ("anthropic", "openai")


def probes(scope: Scope, install: Install) -> list[Probe]:
    return [
        Probe(
            name=f"spend-{agent.id}",
            panes=("spend",),
            read=call(read, install, agent),
            path=agent.folder,
        )
        for agent in install.agents
    ]


def read(scope: Scope, install: Install, agent: Agent) -> Outcome:
    found, billing = model_calls(scope, install, agent), cache(lambda m: _billing(install, m))
    for each in found.calls:
        each.billing = each.billing or billing(each.model)
    return usage_of(scope, SYSTEM, agent.id, agent.folder, found, lambda: _jobs(scope, install))


def _billing(install: Install, model: str) -> Billing | None:
    """A call does not record its login. Where a key is configured too, it may have been used."""
    provider, profiles = model.partition("/")[0], dig(install.settings, "auth", "profiles")
    modes = [
        dig(profile, "mode")
        for profile in (profiles.values() if isinstance(profiles, dict) else ())
        if dig(profile, "provider") == provider
    ]
    if dig(install.settings, "models", "providers", provider, "apiKey"):
        modes.append("api_key")
    only_logins = modes and all(mode in ("oauth", "token") for mode in modes)
    if provider in _ONLY_BY_SUBSCRIPTION or (provider in _ALSO_BY_SUBSCRIPTION and only_logins):
        return "subscription"
    return None if is_paid(install, model) else "unlisted"


def _jobs(scope: Scope, install: Install) -> dict[str, PaidJob]:
    jobs = {}
    for job in stored_jobs(scope, install):
        # What a job in the main session answers goes out with that session's replies.
        mute = job.delivery and job.delivery.mode == "none" and job.session_target != "main"
        jobs[job.id] = PaidJob(
            name=job.label,
            delivers=not mute,
            every=job.schedule.every_ms / 1000 if job.enabled else 0,
            cron=job.schedule.expr if job.enabled else "",
        )
    return jobs
