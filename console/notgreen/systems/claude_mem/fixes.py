"""Restarts claude-mem's worker, with or without its watermarks."""

import shlex
import shutil
import time
from pathlib import Path

from notgreen.access.accounts import acting_as
from notgreen.model.fixes import Fix, FixFailed, Options, Preview, Refused, Result, Work
from notgreen.readings.scope import Scope
from notgreen.readings.upkeep import version_order
from notgreen.systems.claude_mem.contained import control_for
from notgreen.systems.claude_mem.control import Control, within
from notgreen.systems.claude_mem.index.following import follow, rows_to_index
from notgreen.systems.claude_mem.index.trial import chroma_failure
from notgreen.systems.claude_mem.install import Install
from notgreen.systems.claude_mem.log import logs_milestones, read_sweep
from notgreen.systems.claude_mem.worker import Worker
from notgreen.text.wording import size
from notgreen.toolkit.units.after_restart import watch

_LISTS_HOLES_FROM = "13.12.2"
_BYTES_PER_ROW = 50_000
"""About five documents, each with its text, metadata, full-text entry and vector."""
_SPARE_BYTES = 100_000_000
_TRIES = 3
_SWEEP_BEGINS_SECONDS = 60


def _preview(control: Control, between: list[str], then: list[str]) -> Preview:
    pid, steps = control.first.pid, []
    if pid:
        steps = [
            "Wait until its queue is empty and no catch-up is running",
            f"Stop the worker, and wait until pid {pid} is gone",
        ]
    how = "with the environment that it had" if pid else f"as {control.launch.user.name}"
    if control.scope.enclosure:
        how = "in its container"
    if control.unit:
        steps[-1], how = f"Stop it: {control.unit.shown('stop')}", "again"
    hung = pid and not control.first.health()
    return Preview(
        target=f"claude-mem's worker for {control.install.data_dir}",
        steps=[*steps, *between, f"Start it {how}: {control.start_command}", *then],
        lock=f"claude-mem {control.install.data_dir.resolve()}",
        fingerprint=f"{pid} {control.start_command}",
        could_lose=["Whatever the worker has queued, because it does not answer"] if hung else [],
    )


def _is_same(one: Worker, other: Worker) -> bool:
    return (one.pid, one.process) == (other.pid, other.process)


class Restart(Fix):
    def __init__(self, scope: Scope, install: Install) -> None:
        self.control = control_for(scope, install)

    def preview(self, options: Options) -> Preview:
        return _preview(self.control, [], ["Read again, to see whether that helped"])

    def run(self, options: Options, work: Work) -> Result:
        control, began = self.control, time.time()
        for_a_gap = work.before.pane == "index"
        control.wait_until_idle(work)
        before = rows_to_index(control.scope, control.install, began) if for_a_gap else {}
        control.stop(work)
        started = control.start(work)
        if for_a_gap:
            return follow(control, work, began, before)
        return watch(
            work,
            control.scope.config.units,
            lambda: None if _is_same(control.find(), started) else "its process has ended",
        )


class Rebootstrap(Fix):
    def __init__(self, scope: Scope, install: Install) -> None:
        marks = shlex.quote(str(install.marks_file))
        self.control = control_for(scope, install, by_hand=f"mv {marks} {marks}.old")
        self.marks = self.control.install.marks_file

    def preview(self, options: Options) -> Preview:
        self._require_release()
        self._require_space()
        preview = _preview(
            self.control,
            [f"Move {self.marks.name} aside"],
            [
                "Check in its log that it compares its records with Chroma",
                "Watch the index catch up in every project",
            ],
        )
        if self.control.first.pid:
            preview.steps.insert(0, "Check that Chroma answers a real query")
        preview.backs_up = [f"{self.marks}, kept beside it"]
        return preview

    def run(self, options: Options, work: Work) -> Result:
        control, began = self.control, time.time()
        if control.first.health():
            work.step("Check that Chroma answers a real query")
            if failure := chroma_failure(control.first):
                raise Refused(f"Chroma does not work, so nothing could be indexed: {failure}")
        before = rows_to_index(control.scope, control.install, began)
        for _ in range(_TRIES):
            if self._bootstraps(self._start_without_marks(work), work):
                return follow(control, work, began, before)
        raise FixFailed(
            f"The worker came back with its old watermarks {_TRIES} times, and is running now. "
            "Claude Code's hooks may be starting it too early. Close Claude Code and try again."
        )

    def _start_without_marks(self, work: Work) -> Worker:
        control = self.control
        control.wait_until_idle(work)
        control.stop(work)
        try:
            kept = self._move_aside(work)
        except OSError as error:
            control.start(work)
            raise FixFailed(f"{self.marks}: {error.strerror}. The worker runs again.") from None
        try:
            return control.start(work)
        except FixFailed as error:
            if kept is None or self.marks.exists():
                raise
            work.step("Put the old watermarks back")
            with acting_as(control.launch.user):
                kept.rename(self.marks)
            raise FixFailed(f"The old watermarks were put back. {error}") from None

    def _move_aside(self, work: Work) -> Path | None:
        if not self.marks.exists():
            return None
        work.step(f"Move {self.marks.name} aside")
        kept = self.marks.with_name(f"{self.marks.name}.notgreen-{time.time_ns() // 10**6}")
        with acting_as(self.control.launch.user):
            self.marks.rename(kept)
        restore = shlex.join(["mv", str(kept), str(self.marks)])
        work.backed_up(kept, f"with the worker stopped: {restore}")
        return kept

    def _bootstraps(self, worker: Worker, work: Work) -> bool:
        """False if a hook started a worker before the file was moved. Where the log is silent,
        only the gap can tell."""
        install = self.control.install
        if not logs_milestones(install):
            return True
        work.step("Check in its log that it compares its records with Chroma")

        def decided() -> bool:
            sweep = read_sweep(install, worker)
            return sweep is not None and (sweep.bootstrapped or not sweep.running)

        within(_SWEEP_BEGINS_SECONDS, decided)
        sweep = read_sweep(install, worker)
        return sweep is None or sweep.bootstrapped

    def _require_release(self) -> None:
        health = self.control.first.health() or {}
        version = self.control.launch.version or str(health.get("version") or "")
        if version and version_order(version) < version_order(_LISTS_HOLES_FROM):
            raise Refused(
                f"Upgrade claude-mem to {_LISTS_HOLES_FROM} or later first. On {version}, a "
                "rebootstrap logs success and repairs nothing.",
                "claude plugin update claude-mem@thedotmack",
            )

    def _require_space(self) -> None:
        scope, install = self.control.scope, self.control.install
        needed = _SPARE_BYTES
        if install.settings.get("CLAUDE_MEM_CHROMA_MODE") != "remote":
            needed += _BYTES_PER_ROW * sum(rows_to_index(scope, install, time.time()).values())
        chroma = install.data_dir / "chroma"
        free = shutil.disk_usage(chroma if chroma.exists() else install.data_dir).free
        if free < needed:
            raise Refused(f"{chroma} needs about {size(needed)}, and only {size(free)} is free.")
