"""What the two ways of asking a manager have in common."""

from collections.abc import Collection
from typing import Any, Protocol

from msgspec import Struct

Properties = dict[str, Any]
"""A unit's, under systemd's names. Times are in microseconds, and 0 where there is none."""

UNIT = {
    "Id": "s",
    "LoadState": "s",
    "ActiveState": "s",
    "SubState": "s",
    "Job": "(uo)",
    "FragmentPath": "s",
    "UnitFileState": "s",
    "InvocationID": "ay",
    "ConditionResult": "b",
    "AssertResult": "b",
    "ConditionTimestamp": "t",
    "ConditionTimestampMonotonic": "t",
    "StateChangeTimestampMonotonic": "t",
    "ActiveExitTimestampMonotonic": "t",
    "StateChangeTimestamp": "t",
    "StartLimitBurst": "u",
}
SERVICE = {
    "Result": "s",
    "MainPID": "u",
    "NRestarts": "u",
    "Restart": "s",
    "RestartUSec": "t",
    "RestartUSecNext": "t",
    "Type": "s",
    "User": "s",
    "Environment": "as",
    "EnvironmentFiles": "a(sb)",
    "RuntimeMaxUSec": "t",
    "ExecMainExitTimestampMonotonic": "t",
    "ExecMainCode": "i",
    "ExecMainStatus": "i",
    "ExecStartPre": "a(sasbttttuii)",
    "ExecStart": "a(sasbttttuii)",
    "WorkingDirectory": "s",
    "RootDirectory": "s",
    "RootImage": "s",
    "CPUUsageNSec": "t",
    "ControlGroup": "s",
}
TIMER = {
    "Result": "s",
    "Unit": "s",
    "TimersCalendar": "a(sst)",
    "TimersMonotonic": "a(stt)",
    "NextElapseUSecRealtime": "t",
    "NextElapseUSecMonotonic": "t",
    "LastTriggerUSec": "t",
    "LastTriggerUSecMonotonic": "t",
    "AccuracyUSec": "t",
    "OnClockChange": "b",
    "OnTimezoneChange": "b",
}
"""The properties that we read, with their D-Bus types."""

NEWER = ("RestartUSecNext",)
"""Those that a manager before release 254 lacks. They then read 0."""

KINDS = (".service", ".timer")
NEVER = 2**64 - 1

FOREVER = 3600.0
"""A frozen manager is waited for. The engine sees the silence, and an answer ends it at once."""

_STOCK_FOLDERS = ("/usr/lib/", "/lib/", "/usr/share/", "/nix/store/")


class Command(Struct, frozen=True):
    """One `Exec…=` line."""

    path: str
    argv: list[str]
    ignores_failure: bool
    status: int
    split_blindly: bool = False
    """`systemctl` drops the quotes, so several of these words may be one argument."""


class Client(Protocol):
    hears_everything: bool
    """Else `changes` tells only of starts and stops, and not of the states in between."""

    def unit_path(self) -> list[str]:
        """The folders in which the manager looks for unit files."""

    def listed(self) -> dict[str, tuple[str, ...]]:
        """The load, active and sub state of each service and timer that it has in memory."""

    def describe(self, names: Collection[str]) -> dict[str, Properties]:
        """By the name asked for, which may be an alias."""

    def changes(self, seconds: float) -> set[str]:
        """Wait for units to change, for about this long at most, and name them."""


def is_stock(path: str) -> bool:
    """Whether a unit file, or a folder of them, belongs to the distribution."""
    return path.startswith(_STOCK_FOLDERS)
