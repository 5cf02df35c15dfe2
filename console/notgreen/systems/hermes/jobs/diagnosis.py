"""Why a Hermes job cannot run, failed, or told nobody."""

import re

from notgreen.access import files
from notgreen.access.shapes import dig
from notgreen.readings.jobs import SHORT_OUTPUT, Reason
from notgreen.readings.scope import Scope
from notgreen.systems.hermes.install import Install
from notgreen.systems.hermes.jobs import timing
from notgreen.systems.hermes.jobs.store import Job
from notgreen.systems.hermes.program import shown
from notgreen.text.wording import one_line

# A snapshot holds the provider as Hermes resolved it. Only these names resolve to themselves.
_PLAIN_PROVIDERS = ("custom", "openrouter", "nous", "anthropic", "openai-codex", "deepseek")
_GATED = re.compile(
    r"^(Script gate returned `|\*\*Status:\*\* silent \()wakeAgent=false.*\s*\Z", re.M
)
_ANSWER = re.compile(r"\n## Response\n|\*\*Mode:\*\* no_agent \(script\)\n\n---\n")


def broken(scope: Scope, install: Install, job: Job) -> Reason | None:
    if timing.is_unusable(job):
        return _reschedule(install, job, "it has no schedule that Hermes can use")
    if job.state == "error" and not job.next_run_at:
        error = one_line(job.last_error or "")
        return _reschedule(install, job, "Hermes cannot work out its next run", error)
    if job.script and job.active:
        script = scope.locate(job.script, install.home / "scripts")
        if script.is_relative_to(install.home) and not files.exists(script):
            snippet = shown(install, "cron", "edit", job.id, "--script", "SCRIPT")
            return Reason(
                f"its script {script} is missing", "Put the script back, or name another.", snippet
            )
    return None if job.no_agent else _drift(install, job)


def no_next_run(install: Install, job: Job, is_past: bool) -> Reason:
    if is_past:
        return _reschedule(install, job, "its time has passed, and Hermes gives it no other")
    return Reason(
        "Hermes has given it no next run",
        "Start or restart the gateway. If that does not help, set the job's schedule again.",
        shown(install, "gateway", "restart"),
        cause=install.gateway_id,
    )


def _reschedule(install: Install, job: Job, why: str, error: str = "") -> Reason:
    snippet = shown(install, "cron", "edit", job.id, "--schedule", "0 9 * * *")
    return Reason(why, "Set its schedule again, for example:", snippet, error)


def _drift(install: Install, job: Job) -> Reason | None:
    """Hermes refuses an unpinned job once the default that it was made under has changed."""
    provider = str(dig(install.settings, "model", "provider") or "").strip().lower()
    for pinned, made_under, current in (
        (job.model, job.model_snapshot, install.model or ""),
        (job.provider, job.provider_snapshot, provider if provider in _PLAIN_PROVIDERS else ""),
    ):
        known = made_under and current and "${" not in current
        if known and not pinned and str(made_under).strip().lower() != current.strip().lower():
            request = f"Update cron job {job.id}: set its model to {install.model}"
            return Reason(
                f"it was made for {made_under}, but the default is now {current}",
                "Hermes refuses to run it until you pin its model and provider. `cron edit` cannot"
                " do that, so ask the agent:",
                shown(
                    install, "chat", "-q", f"{request} and its provider to {provider or 'yours'}"
                ),
            )
    return None


def failed(error: str, obstacle: Reason | None) -> Reason:
    quote = one_line(error)
    if obstacle:
        return Reason(obstacle.why, obstacle.remedy, obstacle.snippet, quote)
    if status := re.match(r"Script exited with code (-?\d+)", error):
        return Reason(f"its script exited with status {status[1]}", quote=quote)
    return Reason("", quote=quote)


def undelivered(install: Install, job: Job) -> Reason | None:
    if not job.last_delivery_error:
        return None
    return Reason(
        "sending it failed",
        "Name a platform and chat that the gateway can reach, or `local` to only save the output.",
        shown(install, "cron", "edit", job.id, "--deliver", "PLATFORM:CHAT_ID"),
        one_line(job.last_delivery_error),
    )


def was_gated(report: str) -> bool:
    return bool(_GATED.search(report))


def whole_answer_in(report: str) -> str:
    parts = _ANSWER.split(report)
    return parts[-1].strip() if len(parts) > 1 else ""


def answer_in(report: str) -> str:
    answer = whole_answer_in(report)
    return answer if len(answer) <= SHORT_OUTPUT else ""
