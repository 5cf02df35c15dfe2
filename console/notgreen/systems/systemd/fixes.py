"""Restart and disable for a service, and run for a timer's."""

import os

from notgreen.model.fixes import Fix, Options, Preview, Refused, Result, Work, described, judged
from notgreen.readings.scope import Scope
from notgreen.toolkit.systemd.client import Properties
from notgreen.toolkit.systemd.control import Control
from notgreen.toolkit.systemd.manager import Manager
from notgreen.toolkit.systemd.state import exit_in_words, phase_of, was_skipped
from notgreen.toolkit.units.after_restart import watch


class _UnitFix(Fix):
    def __init__(self, scope: Scope, manager: Manager, name: str) -> None:
        self.scope = scope
        self.unit = Control(manager, name)

    def _launch_preview(self, verb: str, then: str) -> Preview:
        steps = self.unit.launch_steps(verb)
        unit = self.unit.read()
        self.unit.require_loaded(unit)
        return Preview(
            target=self.unit.target,
            steps=[*steps, then],
            lock=self.unit.lock,
            fingerprint=self.unit.fingerprint(unit),
            could_lose=["whatever it is in the middle of"] if phase_of(unit) == "up" else [],
        )


class RestartUnit(_UnitFix):
    def preview(self, options: Options) -> Preview:
        return self._launch_preview("restart", "Watch whether it stays up")

    def run(self, options: Options, work: Work) -> Result:
        first = self.unit.launch(work, "restart")
        if first["Job"] and phase_of(first) == "up":
            return _unfinished(work, "It is still starting.")
        return watch(work, self.scope.config.units, lambda: _end_of(first, self.unit.read()))


def _end_of(first: Properties, unit: Properties) -> str | None:
    phase = phase_of(unit)
    if phase == "up":
        if unit["InvocationID"] != first["InvocationID"] or phase_of(first) != "up":
            return "systemd has had to restart it"
        return "" if unit["SubState"] == "exited" else None
    if was_skipped(unit):
        return "a condition of the unit is not met"
    return "" if phase == "stopped" and not unit["ExecMainStatus"] else exit_in_words(unit)


class DisableUnit(_UnitFix):
    def preview(self, options: Options) -> Preview:
        self.unit.require_rights("disable --now")
        unit = self.unit.read()
        verbs = ["stop", "disable"] if _is_enabled(unit) else ["stop"]
        return Preview(
            target=self.unit.target,
            steps=list(map(self.unit.shown, verbs)),
            lock=self.unit.lock,
            fingerprint=self.unit.fingerprint(unit) + unit["UnitFileState"],
            could_lose=[f"whatever this unit does. To bring it back, run: {self._undo(unit)}"],
            type_to_confirm="" if self.unit.manager.user else self.unit.name,
        )

    def run(self, options: Options, work: Work) -> Result:
        unit = self.unit.read()
        undo, enabled = self._undo(unit), _is_enabled(unit)
        self.unit.do(work, "stop")
        if enabled:
            self.unit.do(work, "disable")
        if self.unit.read()["ActiveState"] == "failed":
            self.unit.do(work, "reset-failed")
        unit, after = self.unit.read(), work.look()
        summary = "It is stopped and disabled" if enabled else "It is stopped, and was not enabled"
        result = judged(work, after, f"{summary}. To undo this, run: {undo}")
        if phase_of(unit) != "stopped":
            result.effect, result.summary = "no effect", "Another unit has started it again."
        elif _is_enabled(unit):
            result.effect, result.summary = (
                "no effect",
                "It stopped, but is enabled for all users.",
            )
            result.command = self.unit.shown("mask")
        return result

    def _undo(self, unit: Properties) -> str:
        if not _is_enabled(unit):
            return self.unit.shown("start")
        # Disabling removes the link to a unit file that is kept elsewhere, too.
        path = unit["FragmentPath"]
        name = os.path.realpath(path) if os.path.islink(path) else self.unit.name
        return self.unit.manager.shown("enable --now", name)


def _is_enabled(unit: Properties) -> bool:
    return bool(unit["UnitFileState"] == "enabled")


class RunTimersService(_UnitFix):
    def preview(self, options: Options) -> Preview:
        preview = self._launch_preview("start", "Wait for it to finish")
        if preview.could_lose:
            raise Refused(f"{self.unit.name} is already running", self.unit.shown("restart"))
        return preview

    def run(self, options: Options, work: Work) -> Result:
        unit = self.unit.launch(work, "start")
        if unit["SubState"] == "running":  # not a oneshot, so its start ended before its work
            return watch(work, self.scope.config.units, lambda: _end_of(unit, self.unit.read()))
        if unit["Job"]:
            return _unfinished(work, "It is still running.")
        result = judged(work, work.look(), "It ran.")
        if was_skipped(unit):
            result.effect = "no effect"
            result.summary = "systemd skipped it, because a condition is not met."
        return result


def _unfinished(work: Work, summary: str) -> Result:
    before, after = described(work.before), described(work.look())
    return Result(effect="improving", summary=summary, before=before, after=after)
