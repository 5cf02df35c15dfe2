"""Runs an OpenClaw job now, or moves it to the session that its payload needs."""

import shlex
import time

from notgreen.access.shapes import dig
from notgreen.model.fixes import Fix, FixFailed, Options, Preview, Refused, Result, Work, judged
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.install import Install
from notgreen.systems.openclaw.jobs.diagnosis import right_target
from notgreen.systems.openclaw.jobs.formats import Job
from notgreen.systems.openclaw.jobs.store import stored_jobs
from notgreen.systems.openclaw.program import OpenClaw, shown
from notgreen.text.wording import duration
from notgreen.toolkit.jobs.runs import judged_run

_LONGEST_WAIT = 900.0
_START_WAIT = 120.0
_POLL = 0.5


class JobFix(Fix):
    def __init__(self, scope: Scope, install: Install, job_id: str) -> None:
        self.scope = scope
        self.install = install
        self.job_id = job_id

    def find(self) -> Job | None:
        jobs = stored_jobs(self.scope, self.install)
        return next((job for job in jobs if job.id == self.job_id), None)

    def job(self) -> Job:
        if job := self.find():
            return job
        raise Refused("OpenClaw no longer has this job.")

    def previewed(self, job: Job, steps: list[str]) -> Preview:
        OpenClaw(self.scope, self.install)
        return Preview(
            target=f"OpenClaw job {job.label}",
            steps=steps,
            lock=f"{self.install.state_dir} job {job.id}",
            fingerprint=repr((job.enabled, job.session_target, job.payload, job.delivery)),
        )


class RunJob(JobFix):
    def preview(self, options: Options) -> Preview:
        job = self.job()
        if right_target(job):
            raise Refused("Its payload is the wrong kind, so it would be skipped. Repair it first.")
        if not job.enabled:
            raise Refused(
                "The job is switched off. Enable it first.",
                shown(self.install, "cron", "enable", job.id),
            )
        steps = [
            shown(self.install, "cron", "run", job.id),
            "Wait for the run to end, and check how it went.",
        ]
        preview = self.previewed(job, steps)
        preview.could_lose = [
            "The job does its real work, so it may spend tokens and send messages."
        ]
        if job.schedule.kind == "at":
            preview.could_lose.append("This job runs only once, so it may not run at its set time.")
        return preview

    def run(self, options: Options, work: Work) -> Result:
        before = self.job()
        work.step("Asking the gateway to run it")
        # The method is the same on every release, where the command's flags are not.
        openclaw = OpenClaw(self.scope, self.install)
        reply = openclaw.gateway_call("cron.run", {"id": self.job_id, "mode": "force"})
        if not (dig(reply, "enqueued") or dig(reply, "ran")):
            said = dig(reply, "reason") or dig(reply, "error", "message") or reply
            if dig(reply, "ok") is not True:
                raise FixFailed(f"The gateway did not accept the request: {said}")
            return judged_run(
                work, attempted=False, otherwise=f"The gateway did not run it: {said}"
            )
        work.step("Waiting for the run to be recorded")
        attempted = self._wait(before, work)
        return judged_run(work, attempted, "The gateway queued it, but no run has finished yet.")

    def _wait(self, before: Job, work: Work) -> bool:
        began = time.monotonic()
        while job := self.find():
            state, waited = job.state, time.monotonic() - began
            if not state.running_at_ms and _last_run(job) != _last_run(before):
                time.sleep(_POLL)  # history is written just after the state
                break
            if waited > (_LONGEST_WAIT if state.running_at_ms else _START_WAIT):
                return False
            doing = "running" if state.running_at_ms else "queued"
            work.progress(f"It has been {doing} for {duration(waited)}")
            time.sleep(_POLL)
        return True


def _last_run(job: Job) -> tuple[float | None, float | None]:
    return job.state.last_run_at_ms, job.state.last_trigger_eval_at_ms


class RepairJob(JobFix):
    def preview(self, options: Options) -> Preview:
        job = self.job()
        edit = self._edit(job, options)
        preview = self.previewed(
            job,
            [shown(self.install, *edit), "Check the job again. It will run when it is next due."],
        )
        if right_target(job) == "main":
            if job.delivery and job.delivery.mode == "announce":
                preview.could_lose = [
                    "Its delivery setting is dropped. The main session answers in its own chat."
                ]
            return preview
        preview.options = ["channel", "to", "no_deliver"]
        if options.no_deliver:
            preview.could_lose = ["Nobody will get its result."]
        elif not (options.channel or options.to or _has_own_delivery(job)):
            channels = ", ".join(dig(self.install.settings, "channels") or ()) or "none"
            preview.needs = (
                "Say where its result should go, since it will no longer answer in the main chat."
                f" Give --channel and --to, or --no-deliver. Your channels: {channels}."
            )
        return preview

    def run(self, options: Options, work: Work) -> Result:
        job = self.job()
        edit = self._edit(job, options)
        work.step(f"Moving it to the {right_target(job)} session")
        finished = OpenClaw(self.scope, self.install).run(*edit)
        if finished.status and right_target(self.job()):
            raise FixFailed(f"OpenClaw did not change the job: {finished.complaint}")
        after = work.look()
        result = judged(work, after, "Its payload now fits its session. It has not run yet.")
        if after and result.effect == "fixed":
            result.command = shlex.join(["notgreen", "fix", after.id, "run"])
        return result

    def _edit(self, job: Job, options: Options) -> list[str]:
        target = right_target(job)
        if target is None:
            raise Refused("Its payload already fits its session.")
        edit = ["cron", "edit", job.id, "--session", target]
        if options.no_deliver and (options.channel or options.to):
            raise Refused("Give either --no-deliver, or --channel and --to, but not both.")
        if options.no_deliver:
            return [*edit, "--no-deliver"]
        route = {"channel": options.channel, "to": options.to}
        # Joined by "=", since a Telegram group's id begins with a dash.
        flags = [f"--{name}={value}" for name, value in route.items() if value]
        return [*edit, "--announce", *flags] if flags else edit


def _has_own_delivery(job: Job) -> bool:
    """Whether it says where its result goes. "last" means nothing outside the main chat."""
    delivery = job.delivery
    if delivery is None:
        return False
    return (
        delivery.mode != "announce" or bool(delivery.to) or delivery.channel not in (None, "last")
    )
