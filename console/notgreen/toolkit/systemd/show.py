"""Turns what `systemctl show` prints back into the values that D-Bus gives."""

import calendar
import re
import shlex
from contextlib import suppress
from typing import Any

from notgreen.toolkit.systemd.client import NEVER, SERVICE, TIMER, UNIT, Command, Properties

_SIGNATURES = UNIT | SERVICE | TIMER
_SECONDS = {
    "us": 1e-6,
    "ms": 1e-3,
    "s": 1,
    "min": 60,
    "h": 3600,
    "d": 86400,
    "w": 604800,
    "month": 2629800,
    "y": 31557600,
}
_SPAN = re.compile(rf"([\d.]+)({'|'.join(_SECONDS)})\b")
_INSTANT = re.compile(r"(\d{4})-(\d\d)-(\d\d) (\d\d):(\d\d):(\d\d)")
_COMMAND = re.compile(r"\{ path=(.*?) ; argv\[\]=(.*) ; ignore_errors=(\w+) ;.* status=(\d+)")
_TRIGGER = re.compile(r"\{ (\w+)=(.*) ; next_elapse=")
_LISTS = ("ExecStart", "Timers", "EnvironmentFiles")


def parse_show(text: str) -> list[Properties]:
    """One for each unit. It must have been printed in UTC."""
    units = []
    for block in re.split(r"\n\n(?=\w+=)", text.strip()):
        # Empty lists are not printed, nor is what an older release lacks.
        unit = {name: _value(name, "") for name in _SIGNATURES}
        for line in re.split(r"\n(?=[A-Z]\w+=)", block):
            name, _, printed = line.partition("=")
            if name.startswith(_LISTS) and name in unit:
                unit[name] += _value(name, printed)
            elif name in unit:
                unit[name] = _value(name, printed)
        if unit["Id"]:
            units.append(unit)
    return units


def _value(name: str, printed: str) -> Any:
    if name.startswith("ExecStart"):
        return [
            Command(path, argv.split(" "), ignores == "yes", int(status), split_blindly=True)
            for path, argv, ignores, status in _COMMAND.findall(printed.replace("\n", " "))
        ]
    if name.startswith("Timers"):
        return [
            (base, when if base == "OnCalendar" else _number(when))
            for base, when in _TRIGGER.findall(printed)
        ]
    if name == "EnvironmentFiles":
        return [printed] if printed else []
    if name == "Environment":
        with suppress(ValueError):
            return shlex.split(printed)
        return printed.split()
    if name == "InvocationID" or _SIGNATURES[name] == "s":
        return printed
    return printed == "yes" if _SIGNATURES[name] == "b" else _number(printed)


def _number(printed: str) -> int:
    """A count as it is; an instant or a span in microseconds; 0 for "infinity" and "[not set]"."""
    if printed.isdecimal():
        return int(printed) % NEVER
    if instant := _INSTANT.search(printed):
        return calendar.timegm(tuple(map(int, instant.groups()))) * 1_000_000
    return round(sum(float(n) * _SECONDS[unit] for n, unit in _SPAN.findall(printed)) * 1e6)
