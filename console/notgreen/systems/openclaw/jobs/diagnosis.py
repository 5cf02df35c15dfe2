"""Why an OpenClaw job cannot run, was skipped, failed, or ran for nothing."""

import re

from notgreen.access.shapes import dig
from notgreen.readings.base import finding_id
from notgreen.readings.jobs import Reason, Run
from notgreen.systems.openclaw.agents import Agent, resolve_model
from notgreen.systems.openclaw.install import SYSTEM, Install
from notgreen.systems.openclaw.jobs import timing
from notgreen.systems.openclaw.jobs.formats import Entry, Job
from notgreen.systems.openclaw.program import shown
from notgreen.text.wording import one_line
from notgreen.toolkit.jobs.model_calls import NO_ANSWER

_WRONG_SHAPE = re.compile(r"requires? (payload\.kind|non-empty)")
_SERVER_DOWN = re.compile(r"provider (preflight failed|endpoint is not reachable)")
_SILENCE = re.compile(r"(?i)^\W*$|\b(NO_REPLY|HEARTBEAT_OK)\W*$|^\W*HEARTBEAT_OK")
_BUSY = dict.fromkeys(
    ("requests-in-flight", "cron-in-progress", "lanes-busy", "duplicate", "min-spacing", "flood"),
    "the agent was busy",
)
_IDLE = {
    "quiet-hours": "it was due outside the heartbeat's active hours",
    "empty-heartbeat-file": "the heartbeat's checklist is empty",
    "no-tasks-due": "the heartbeat had no task due",
    "no-pending-event": "the heartbeat had nothing waiting",
    "not-due": "the heartbeat was not due",
    "no-route": "the heartbeat has no chat to answer in",
    "alerts-disabled": "the heartbeat's alerts are off",
    "channel-not-ready": "its chat channel was not ready",
    "disabled": "the heartbeat that it needs is off",
}
_NEARLY_A_DAY = 23 * 3600  # a day may lose an hour to daylight saving
_TOO_FAST_MS = 250


def right_target(job: Job) -> str | None:
    """The session that its payload belongs in, if it is aimed at another."""
    if job.session_target == "main":
        return "isolated" if job.payload.kind in ("agentTurn", "command") else None
    return "main" if job.payload.kind == "systemEvent" else None


def agent_of(install: Install, job: Job) -> Agent:
    named = (each for each in install.agents if each.id == job.agent_id)
    return next(named, install.default_agent)


class Diagnosis:
    def __init__(
        self, install: Install, job: Job, last: Entry | None, recent_release: bool
    ) -> None:
        """`last` is the newest attempt in full, where history has it."""
        self._install = install
        self._job = job
        self._agent = agent_of(install, job)
        self._last = last
        self._recent_release = recent_release
        error = job.state.last_error or (last and last.error) or ""
        self._error = one_line(error)
        self._skip = self._error.removeprefix("heartbeat skipped: ")

    def broken(self) -> Reason | None:
        job, payload = self._job, self._job.payload
        if target := right_target(job):
            return Reason(
                "its payload is the wrong kind for its session",
                f"Its {payload.kind} payload runs only in the {target} session."
                " The repair moves the job there.",
                self._edit("--session", target),
                self._error if _WRONG_SHAPE.search(self._error) else "",
                ("repair",),
            )
        if payload.kind == "systemEvent" and not payload.text.strip():
            snippet = self._edit("--system-event", "TEXT")
            return Reason("its event has no text", "Give it the text to send.", snippet)
        if payload.kind == "command" and not payload.argv:
            snippet = self._edit("--command", "COMMAND")
            return Reason("its command is empty", "Give it a command.", snippet)
        if job.state.schedule_error_count and not job.state.next_run_at_ms:
            snippet = self._edit("--cron", "0 9 * * *", "--tz", "UTC")
            return Reason(
                "its schedule is not valid", "Set its schedule again.", snippet, self._error
            )
        if dig(self._install.settings, "cron", "enabled") is False:
            snippet = shown(self._install, "config", "set", "cron.enabled", "true")
            return Reason(
                "OpenClaw's scheduler is switched off",
                "Set cron.enabled to true, and restart the gateway.",
                snippet,
            )
        # Recent releases wake an agent for its job even with the heartbeat off.
        if job.wake_mode == "now" and not self._recent_release and self._waits_in_vain():
            return self._for_heartbeat(_IDLE["disabled"])
        return None

    def mended(self) -> bool:
        return bool(_WRONG_SHAPE.search(self._error)) and not self.broken()

    def resting(self, runs: list[Run], skips: int, busy_skips: int) -> str:
        """On a heartbeat these skips are routine. A user's job loses a run to each."""
        why = _BUSY.get(self._skip) or _IDLE.get(self._skip, "")
        ran = next((run.at for run in reversed(runs) if run.result != "skipped"), None)
        if self._job.is_heartbeat:
            passing = True
        elif self._skip == "quiet-hours" and ran and (at := runs[-1].at):
            passing = max(at - ran, timing.period(self._job, at) or _NEARLY_A_DAY) < _NEARLY_A_DAY
        elif self._skip in _BUSY:
            passing = skips <= busy_skips
        else:
            passing = skips == 1 and ran is not None and self._skip != "disabled"
        return why if passing else ""

    def skipped(self, place: str) -> Reason:
        if _SERVER_DOWN.search(self._error):
            remedy = "Start that server, or give the job another model. It is skipped until then."
            snippet = self._edit("--model", self._agent.model or "PROVIDER/MODEL")
            snippet = snippet if self._job.payload.model else ""
            model = self._job.payload.model or self._agent.model or ""
            name = resolve_model(self._install.settings, model)
            row = finding_id("models", SYSTEM, place, "", name)
            return Reason("its model's server is down", remedy, snippet, self._error, cause=row)
        if why := _BUSY.get(self._skip) or _IDLE.get(self._skip):
            return self._for_heartbeat(why)
        if "no resolvable owner" in self._error:
            snippet = self._edit("--agent", self._install.default_agent.id)
            return Reason("it belongs to no agent", "Name its agent.", snippet, self._error)
        return self.broken() or Reason("", quote=self._error)

    def failed(self) -> Reason:
        if self._job.state.auto_disabled:
            snippet = shown(self._install, "cron", "enable", self._job.id)
            return Reason(
                "", "Fix what the error says, then enable the job again.", snippet, self._error
            )
        if self._error.startswith("Channel is required"):
            return self._for_delivery("it has no channel to deliver to", self._error)
        return Reason("", quote=self._error)

    def undelivered(self) -> Reason | None:
        job, state, last = self._job, self._job.state, self._last
        if state.delivery_suppression_reason or state.last_delivery_status not in (
            "not-delivered",
            "unknown",
        ):
            return None
        unresolved = dig(last and last.delivery, "resolved", "error")
        if job.delivery and job.delivery.mode == "none":  # once recorded as not delivered, too
            return None
        if error := state.last_delivery_error:
            return self._for_delivery("sending it failed", error)
        # Older releases do not say that a reply was silent on purpose.
        if not job.announces or (last and _SILENCE.search(last.summary or "")):
            return None
        return self._for_delivery("no chat channel accepted it", str(unresolved or ""))

    def hollow(self, has_calls: bool) -> Reason | None:
        """Where a transcript still has the run's model calls, they say more than its totals."""
        job, last = self._job, self._last
        if job.wake_mode == "next-heartbeat" and self._waits_in_vain():
            return self._for_heartbeat("it only left a note for a heartbeat that is off")
        if has_calls or not last or job.payload.kind != "agentTurn" or job.is_built_in:
            return None
        tokens = dig(last.usage, "total_tokens")
        did_nothing = tokens == 0 or (tokens is None and not last.summary)
        if did_nothing and last.duration_ms is not None and last.duration_ms < _TOO_FAST_MS:
            why = f"it ended after {last.duration_ms:.0f} ms, without calling a model"
            remedy = "Run it now and read the gateway's log. If it happens again, upgrade OpenClaw."
            return Reason(why, remedy)
        spoke = last.summary or job.state.last_delivered or job.state.delivery_suppression_reason
        return NO_ANSWER if dig(last.usage, "output_tokens") == 0 and not spoke else None

    def _waits_in_vain(self) -> bool:
        job = self._job
        queued = job.session_target == "main" and job.payload.kind == "systemEvent"
        return queued and not job.is_heartbeat and not _has_heartbeat(self._install, self._agent)

    def _for_heartbeat(self, why: str) -> Reason:
        remedy = (
            "A job in the main session runs only when the heartbeat does. Change"
            " agents.defaults.heartbeat, or give the job a session of its own:"
        )
        snippet = self._edit("--session", "isolated", "--message", self._job.payload.text)
        return Reason(why, remedy, snippet, self._error)

    def _for_delivery(self, why: str, error: str) -> Reason:
        remedy = (
            'Name a channel that works, and a recipient. The channel "last" works only when'
            " exactly one channel is set up."
        )
        snippet = self._edit("--announce", "--channel", "CHANNEL", "--to", "RECIPIENT")
        if self._job.delivery and self._job.delivery.mode == "webhook":
            remedy, snippet = "Check that its webhook answers, then run the job again.", ""
        return Reason(why, remedy, snippet, one_line(error))

    def _edit(self, *arguments: str) -> str:
        return shown(self._install, "cron", "edit", self._job.id, *arguments)


def _has_heartbeat(install: Install, agent: Agent) -> bool:
    shared = dig(install.settings, "agents", "defaults", "heartbeat")
    if any(each.entry.get("heartbeat") is not None for each in install.agents):
        enrolled = agent.entry.get("heartbeat") is not None
    elif chosen := dig(shared, "agentId"):
        enrolled = chosen == agent.id
    else:
        enrolled = agent.default or shared is not None
    every = dig(agent.settings, "heartbeat", "every")
    return enrolled and (every is None or bool(re.search("[1-9]", str(every))))
