"""What a service's states come to."""

import signal
from contextlib import suppress

from notgreen.readings.units import Phase
from notgreen.toolkit.systemd.client import Properties

EXITED = 1
"""`CLD_EXITED`; the other codes mean a signal."""
_RESULTS = {
    "timeout": "timed out",
    "watchdog": "killed by its watchdog",
    "oom-kill": "killed for lack of memory",
    "resources": "could not be set up",
    "protocol": "did not signal that it was ready",
}


def phase_of(unit: Properties) -> Phase:
    if "auto-restart" in unit["SubState"]:
        return "waiting"
    if unit["ActiveState"] == "failed":
        return "failed"
    if unit["ActiveState"] != "inactive":
        return "up"
    # Before systemd 254, a restart passes through "dead" with its start queued.
    return "waiting" if unit["Job"] and unit["NRestarts"] else "stopped"


def ended_on_request(unit: Properties) -> bool:
    """Whether a failed unit was being stopped already when its process ended.

    A program that reports to systemd can announce its own stop, so for one of those only the
    journal can tell.
    """
    if unit["ActiveState"] != "failed" or unit["Type"].startswith("notify"):
        return False
    ran_out = unit["Result"] == "timeout" and not unit["RuntimeMaxUSec"]
    began, left, ended = (
        int(unit[f"{event}TimestampMonotonic"])
        for event in ("Condition", "ActiveExit", "ExecMainExit")
    )
    return (ran_out or unit["Result"] in ("exit-code", "signal")) and began < left < ended


def exit_in_words(unit: Properties) -> str:
    status = unit["ExecMainStatus"]
    if unit["Result"] in _RESULTS:
        return _RESULTS[unit["Result"]]
    if status and unit["ExecMainCode"] != EXITED:
        with suppress(ValueError):
            return f"killed by {signal.Signals(status).name}"
        return f"killed by signal {status}"
    if not status and unit["Result"] not in ("success", "start-limit-hit"):
        return "a command before or after its main one failed"
    return f"exit status {status}"


def was_skipped(unit: Properties) -> bool:
    """A unit that was never started has `ConditionResult=no` too."""
    if not unit["ConditionTimestamp"]:
        return False
    return unit["Result"] == "exec-condition" or not (
        unit["ConditionResult"] and unit["AssertResult"]
    )
