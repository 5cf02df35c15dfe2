"""When a timer fires, and why one never will."""

import re
import time
from contextlib import suppress
from datetime import UTC
from pathlib import Path

from notgreen.access import commands
from notgreen.access.mount_table import mount_table
from notgreen.model.errors import Unreadable
from notgreen.readings.jobs import Reason
from notgreen.text.wording import span
from notgreen.toolkit.jobs.schedules import interval_in_words, parse_time
from notgreen.toolkit.systemd.client import Properties
from notgreen.toolkit.systemd.manager import Manager
from notgreen.toolkit.systemd.paths import OnRemoteMount, first_missing, needs

_AFTER = {
    "OnActiveUSec": "the timer starts",
    "OnBootUSec": "boot",
    "OnStartupUSec": "systemd starts",
    "OnUnitActiveUSec": "each run starts",
    "OnUnitInactiveUSec": "each run ends",
}
_REPEATING = ("OnUnitActiveUSec", "OnUnitInactiveUSec")


def in_words(timer: Properties) -> str:
    times = [_calendar_in_words(spec) for _, spec in timer["TimersCalendar"]]
    times += [
        f"{span(wait / 1e6)} after {_AFTER.get(base, base)}"
        for base, wait in timer["TimersMonotonic"]
    ]
    return ", and ".join(times)


def _calendar_in_words(spec: str) -> str:
    """systemd has already brought it into one form."""
    if found := re.fullmatch(r"(?:(\S+) )?\*-\*-\* (\d\d:\d\d):00( \S+)?", spec):
        return f"every {found[1] or 'day'} at {found[2]}{found[3] or ''}".replace("..", " to ")
    if found := re.fullmatch(r"\*-\*-\* \*:(?:(\d\d)|\*|\d\d/(2|3|4|5|6|10|15|20|30)):00", spec):
        return interval_in_words(3600 if found[1] else int(found[2] or 1) * 60)
    return f"at {spec}"


def held_up_run(timer: Properties, began: float) -> float | None:
    """When it would have fired again. systemd plans no next run while the last one goes on."""
    due = [began + wait / 1e6 for base, wait in timer["TimersMonotonic"] if base in _REPEATING]
    if specs := [spec for _, spec in timer["TimersCalendar"]]:
        asked = ["systemd-analyze", "calendar", f"--base-time=@{began + 1:.0f}", "--", *specs]
        with suppress(Unreadable):
            printed = commands.run(asked, timeout=2).stdout
            times = re.findall(r"(?:Next elapse|\(in UTC\)): \w+ (\S+ \S+) UTC", printed)
            due += filter(None, (parse_time(each, UTC) for each in times))
    return min(due, default=None)


def next_run(timer: Properties) -> float | None:
    if timer["SubState"] != "waiting":
        return None
    due = [timer["NextElapseUSecRealtime"] / 1e6]
    if monotonic := timer["NextElapseUSecMonotonic"] / 1e6:
        # Rounded, or the reading would differ each time that the two clocks are compared.
        due.append(round(time.time() - time.monotonic() + monotonic))
    return min(filter(None, due), default=None)


def why_it_cannot_fire(
    manager: Manager, timer: Properties, service: Properties | None, attempted: bool
) -> Reason | None:
    name = timer["Id"]
    edit = manager.shown("edit --full", name)
    if timer["LoadState"] != "loaded":
        return Reason("systemd refuses its unit file", "Correct what its log names.", edit)
    if service and service["LoadState"] not in ("loaded", "masked"):
        fault = "does not exist" if service["LoadState"] == "not-found" else "has a bad setting"
        remedy = "Write or correct the service, or name another in the timer's Unit=."
        write = manager.shown("edit --full --force", service["Id"])
        return Reason(f"{service['Id']} {fault}", remedy, write)
    if timer["ActiveState"] != "active":
        wanted = timer["ActiveState"] == "failed" or timer["UnitFileState"] == "enabled"
        excused = timer["ConditionTimestamp"] and not timer["ConditionResult"]
        if not wanted or excused:
            return None
        why = "has failed" if timer["ActiveState"] == "failed" else "is enabled, but not started"
        remedy = "Start the timer. Enabling one starts it only at the next boot or login."
        return Reason(f"the timer {why}", remedy, manager.shown("start", name))
    return _why_spent(timer, service, attempted, edit) or _missing_file(manager, service)


def _missing_file(manager: Manager, service: Properties | None) -> Reason | None:
    """A working directory, and whatever an ExecStartPre= precedes, may be made at the start."""
    if not service or service["LoadState"] != "loaded" or service["ExecStartPre"]:
        return None
    with suppress(OnRemoteMount):
        home = manager.user.home if manager.user else Path("/")
        missing = first_missing(needs(service, home), mount_table())
        if missing and missing.role != "working directory":
            remedy = f"Put the {missing.role} back, or correct {service['Id']}."
            edit = manager.shown("edit --full", service["Id"])
            return Reason(f"{missing.path} is missing", remedy, edit)
    return None


def _why_spent(
    timer: Properties, service: Properties | None, attempted: bool, edit: str
) -> Reason | None:
    bases = {base for base, _ in timer["TimersMonotonic"]}
    repeats = not bases.isdisjoint(_REPEATING)
    if service and service["SubState"] == "exited" and (repeats or timer["TimersCalendar"]):
        remedy = "Remove RemainAfterExit= from the service. A timer cannot start an active one."
        return Reason(f"{service['Id']} stays active after its run", remedy)
    if timer["SubState"] != "elapsed" or timer["OnClockChange"] or timer["OnTimezoneChange"]:
        return None
    if repeats:
        remedy = "The timer counts from its last run, and has had none. Add OnActiveSec=1min."
        return Reason("it waits for a first run that nothing starts", remedy, edit)
    if attempted or timer["LastTriggerUSecMonotonic"]:
        return None  # meant to fire once, and it has
    return Reason(
        "its schedule names no time in the future", "Give it an OnCalendar= in the future.", edit
    )
