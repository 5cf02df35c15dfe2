"""Runs a Hermes job now."""

from notgreen.model.fixes import Fix, Options, Preview, Refused, Result, Work
from notgreen.readings.scope import Scope
from notgreen.systems.hermes.install import Install
from notgreen.systems.hermes.jobs.store import Job, stored_jobs
from notgreen.systems.hermes.program import Hermes, shown
from notgreen.toolkit.jobs.runs import judged_run


class RunJob(Fix):
    def __init__(self, scope: Scope, install: Install, job_id: str) -> None:
        self.scope = scope
        self.install = install
        self.job_id = job_id

    def preview(self, options: Options) -> Preview:
        job = self._find()
        if job is None:
            raise Refused("Hermes no longer has this job.")
        if not job.active:
            raise Refused(
                "The job is paused. Resume it first.", shown(self.install, "cron", "resume", job.id)
            )
        if self.scope.foreign and not self.scope.command_prefix:
            raise Refused(
                "This home is a copy. The job would do its real work and send real messages."
            )
        Hermes(self.scope, self.install)
        could_lose = ["The job does its real work, so it may spend tokens and send messages."]
        if job.schedule.kind == "once":
            could_lose.append("This job runs only once. Hermes then deletes it, even if it fails.")
        return Preview(
            target=f"Hermes job {job.name or job.id}",
            steps=[shown(self.install, "cron", "run", job.id), "Check how the run went."],
            lock=f"{self.install.home} job {job.id}",
            fingerprint=repr((job.prompt, job.script, job.model, job.provider, job.deliver)),
            could_lose=could_lose,
        )

    def run(self, options: Options, work: Work) -> Result:
        before = self._find()
        work.step("Running the job")
        # The job runs inside this command, so a time-out would kill it half done.
        finished = Hermes(self.scope, self.install).run(
            "cron", "run", self.job_id, timeout=self.scope.config.jobs.stuck_after
        )
        after = self._find()
        # The command exits 0 whether the job ran, failed or was not started.
        attempted = before is not None and (not after or after.last_run_at != before.last_run_at)
        return judged_run(work, attempted, f"Hermes recorded no run: {finished.complaint}")

    def _find(self) -> Job | None:
        return next((job for job in stored_jobs(self.install) if job.id == self.job_id), None)
