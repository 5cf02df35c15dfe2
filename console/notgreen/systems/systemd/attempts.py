"""Tells the times that a timer's service ran from the times that it was only triggered."""

import re
import time

from msgspec import Struct

from notgreen.readings.jobs import Reason, Run, RunResult
from notgreen.toolkit.systemd import journal
from notgreen.toolkit.systemd.client import Properties
from notgreen.toolkit.systemd.state import exit_in_words, phase_of, was_skipped

KINDS = (journal.START_DONE, journal.START_FAILED, journal.UNIT_FAILED)
_SKIPPED = re.compile(r"\bskipped\b")
"""A start that was skipped has the same message id and job result as one that finished."""
_CONDITION = re.compile(r"\b((?:Condition|Assert)\w+)=")


class Attempts(Struct):
    runs: list[Run] = []
    setback: Reason | None = None


def from_journal(events: list[journal.Entry]) -> Attempts:
    attempts, open_run = Attempts(), None
    for event in events:
        outcome = event.fields.get("JOB_RESULT")
        invocation = event.fields.get("INVOCATION_ID") or event.fields.get("USER_INVOCATION_ID")
        result: RunResult
        if event.kind == journal.UNIT_FAILED:
            if invocation and invocation == open_run:
                attempts.runs.pop()  # it was "started", and has failed since
            result, reason = "failed", Reason("its service failed", quote=event.message)
        elif outcome == "dependency":
            result, reason = "failed", _UNMET_DEPENDENCY
        elif outcome == "assert" or (outcome == "done" and _SKIPPED.search(event.message)):
            result, reason = "skipped", _unmet_condition(event.message)
        elif outcome == "done":
            result, reason = "ran", None
        else:
            continue
        open_run = invocation if result == "ran" else None
        attempts.runs.append(Run(result, event.at))
        attempts.setback = reason
    return attempts


_UNMET_DEPENDENCY = Reason(
    "a unit that it requires did not start", "Fix the unit in its Requires=, or remove that line."
)


def _unmet_condition(message: str, otherwise: str = "a condition") -> Reason:
    named = _CONDITION.search(message)
    return Reason(
        f"{named[1] if named else otherwise} is not met",
        remedy="The timer fires, and systemd skips the service. Meet the condition, or remove it.",
        quote=message,
    )


def with_latest(attempts: Attempts, timer: Properties, service: Properties) -> Attempts:
    """Add what the manager remembers of the last attempt, which is all there is with no journal."""
    latest = _latest(timer, service)
    if latest is None:
        return attempts
    run, setback = latest
    # The manager dates a run by its start, and the journal by its end.
    earlier = [each for each in attempts.runs if (each.at or 0) < (run.at or 0)]
    if len(attempts.runs) > len(earlier) + 1:  # its clock counts whole seconds
        earlier = attempts.runs[:-1]
    if run.result == "skipped" and attempts.runs[-1:] and attempts.runs[-1].result == "skipped":
        which = "ExecCondition" if service["Result"] == "exec-condition" else "a condition"
        setback = _unmet_condition(attempts.setback.quote if attempts.setback else "", which)
    return Attempts(
        [*earlier, run], setback or (attempts.setback if run.result == "running" else None)
    )


def _latest(timer: Properties, service: Properties) -> tuple[Run, Reason | None] | None:
    began, phase = service["ConditionTimestamp"] / 1e6, phase_of(service)
    # The other `LastTrigger` may be a stamp that Persistent= invented.
    triggered = timer["LastTriggerUSecMonotonic"]
    never_began = triggered > service["ConditionTimestampMonotonic"]
    if never_began and phase == "stopped" and not service["Job"]:
        at = timer["LastTriggerUSec"] / 1e6 or time.time()
        return Run("failed", at), _UNMET_DEPENDENCY
    if not began:
        return None
    if phase in ("failed", "waiting"):
        return Run("failed", began), Reason(exit_in_words(service))
    if phase == "up" and service["SubState"] != "exited":
        return Run("running", began), None
    if was_skipped(service):
        which = "ExecCondition" if service["Result"] == "exec-condition" else "a condition"
        return Run("skipped", began), _unmet_condition("", which)
    return Run("ran", began), None
