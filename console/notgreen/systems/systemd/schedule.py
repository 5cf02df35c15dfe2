"""When a timer fires, and why one never will."""

import time
from contextlib import suppress
from pathlib import Path

from notgreen.access.mount_table import mount_table
from notgreen.readings.jobs import Reason
from notgreen.text.wording import span
from notgreen.toolkit.systemd.client import Properties
from notgreen.toolkit.systemd.manager import Manager
from notgreen.toolkit.systemd.paths import OnRemoteMount, first_missing, needs

_AFTER = {
    "OnActiveUSec": "the timer starts",
    "OnBootUSec": "boot",
    "OnStartupUSec": "the manager starts",
    "OnUnitActiveUSec": "each run starts",
    "OnUnitInactiveUSec": "each run ends",
}


def in_words(timer: Properties) -> str:
    times = [f"at {spec}" for _, spec in timer["TimersCalendar"]]
    times += [
        f"{span(wait / 1e6)} after {_AFTER.get(base, base)}"
        for base, wait in timer["TimersMonotonic"]
    ]
    return ", and ".join(times)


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
        return Reason("systemd refuses its unit file", "Mend the setting that its log names.", edit)
    if service and service["LoadState"] not in ("loaded", "masked"):
        fault = "does not exist" if service["LoadState"] == "not-found" else "is badly set"
        remedy = "Write or mend the service, or name another in the timer's Unit=."
        write = manager.shown("edit --full --force", service["Id"])
        return Reason(f"{service['Id']} {fault}", remedy, write)
    if timer["ActiveState"] != "active":
        wanted = timer["ActiveState"] == "failed" or timer["UnitFileState"] == "enabled"
        excused = timer["ConditionTimestamp"] and not timer["ConditionResult"]
        if not wanted or excused:
            return None
        why = "the timer has failed" if timer["ActiveState"] == "failed" else "enabled, not started"
        return Reason(why, "Enabling a timer does not start it.", manager.shown("start", name))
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
    repeats = bool(bases & {"OnUnitActiveUSec", "OnUnitInactiveUSec"})
    if service and service["SubState"] == "exited" and (repeats or timer["TimersCalendar"]):
        remedy = "A timer cannot start what is still active. Remove RemainAfterExit= from it."
        return Reason(f"{service['Id']} stays active after its run", remedy)
    if timer["SubState"] != "elapsed" or timer["OnClockChange"] or timer["OnTimezoneChange"]:
        return None
    if repeats:
        remedy = "It counts from the last run, and nothing starts a first. Add OnActiveSec=1min."
        return Reason("it waits for a first run that nothing starts", remedy, edit)
    if attempted or timer["LastTriggerUSecMonotonic"]:
        return None  # meant to fire once, and it has
    return Reason("its time will never come", "Give it an OnCalendar= in the future.", edit)
