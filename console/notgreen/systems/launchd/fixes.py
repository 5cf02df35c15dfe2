"""Restart and disable for an agent or daemon, and run for one with a schedule."""

import time

from notgreen.model.fixes import Fix, Options, Preview, Refused, Result, Work, described, judged
from notgreen.readings.scope import Scope
from notgreen.toolkit.launchd.control import Job
from notgreen.toolkit.launchd.plists import Definition
from notgreen.toolkit.units.after_restart import LOOK_SECONDS, watch

_LONGEST_RUN = 300.0


class _JobFix(Fix):
    def __init__(self, scope: Scope, definition: Definition) -> None:
        self.scope = scope
        self.job = Job(definition)

    def _preview(self, verb: str, *then: str) -> Preview:
        job = self.job
        return Preview(
            target=f"{job.name} (launchd job in {job.domain})",
            steps=[*job.launch_steps(verb), *then],
            lock=job.lock,
            fingerprint=repr((job.definition.plist.command, job.steps(verb))),
            could_lose=["whatever it is in the middle of"] if job.status and job.status.pid else [],
        )


class RestartJob(_JobFix):
    def preview(self, options: Options) -> Preview:
        return self._preview("restart", "Watch whether it stays up")

    def run(self, options: Options, work: Work) -> Result:
        return watch(work, self.scope.config.units, self.job.relaunch(work))


class DisableJob(_JobFix):
    def preview(self, options: Options) -> Preview:
        job, preview = self.job, self._preview("disable")
        preview.could_lose = [f"whatever this job does. To bring it back, run: {job.undo_disable}"]
        preview.type_to_confirm = job.name if job.definition.owner == "system" else ""
        return preview

    def run(self, options: Options, work: Work) -> Result:
        self.job.do(work, "disable")
        summary = f"It is stopped and disabled. To undo this, run: {self.job.undo_disable}"
        return judged(work, work.look(), summary)


class RunJob(_JobFix):
    def preview(self, options: Options) -> Preview:
        preview = self._preview("start", "Wait for it to finish")
        if preview.could_lose:
            raise Refused(f"{self.job.name} is already running", self.job.shown("restart"))
        return preview

    def run(self, options: Options, work: Work) -> Result:
        ended = self.job.relaunch(work, "start")
        deadline = time.monotonic() + _LONGEST_RUN
        while (fall := ended()) is None and time.monotonic() < deadline:
            time.sleep(LOOK_SECONDS)
        after = work.look()
        if fall == "":
            return judged(work, after, "It ran.")
        return Result(
            effect="no effect" if fall else "improving",
            summary=f"It failed: {fall}." if fall else "It is still running.",
            before=described(work.before),
            after=described(after),
        )
