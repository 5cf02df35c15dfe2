"""What the process table shows of any gateway or worker."""

import re
import shlex
import time
from contextlib import suppress
from pathlib import Path

import psutil

from notgreen.access.processes import alive, mentioning
from notgreen.readings.launch import Launch
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.readings.units import Daemon
from notgreen.toolkit.homes.entering import is_mounted_alone
from notgreen.toolkit.units.leaks import most_copies
from notgreen.toolkit.units.usage import family_usage, group_of

_SUPERVISORS = re.compile(r"(?i)pm2|runsv|s6-supervise|supervis\w*")
_STARTING_SECONDS, _SILENT_SECONDS = 2.0, 5.0


def outcome_of(scope: Scope, daemon: Daemon) -> Outcome:
    """With what its process uses, and with when to look again."""
    daemon.account = scope.account.name
    if container := scope.enclosure:
        daemon.account = (container.client_user or scope.user).name
        daemon.container, daemon.supervisor = container.name, container.supervisor
        launch = daemon.launch
        is_lodger = launch and launch.profile and not is_mounted_alone(scope, Path(launch.folder))
        is_main = "gateway" in " ".join(container.command) and not is_lodger
        daemon.apart = bool(container.supervisor) or daemon.on_demand or not is_main
        daemon.unit, daemon.program, daemon.launch = container.unit, "", None
        again = [container.client[0], "restart", container.name]
        inside = f"{container.client[0]} exec {shlex.quote(container.name)} {daemon.start_command}"
        daemon.start_command = inside if daemon.on_demand else shlex.join(again)
    elif scope.owner:  # the user's own units may have the same names
        daemon.program = ""
        daemon.unit = "" if daemon.launch and daemon.launch.profile else scope.unit
    with suppress(psutil.Error):
        if process := alive(daemon.pid):
            children = process.children(recursive=True)
            daemon.usage = family_usage(process, children)
            daemon.copies = most_copies(children, scope.config.units)
            daemon.group, daemon.supervisor = group_of(process.pid), supervisor_of(process)
    return Outcome(readings=[daemon], examined=1, pid=daemon.pid, again_in=again_in(scope, daemon))


def again_in(scope: Scope, daemon: Daemon) -> float | None:
    """A start changes a file that is watched. Beginning to answer does not."""
    if daemon.answer != "silent":
        return None
    if daemon.starting:
        return _STARTING_SECONDS
    return _SILENT_SECONDS if daemon.pid or scope.foreign else None


def supervisor_of(process: psutil.Process) -> str:
    with suppress(psutil.Error):
        for parent in process.parents()[:3]:  # a shell and a launcher may stand between
            if found := _SUPERVISORS.match(parent.name()):
                return found[0]
    return ""


def is_starting(scope: Scope, process: psutil.Process | None) -> bool:
    with suppress(psutil.Error):
        if process and process.status() != psutil.STATUS_STOPPED:
            return time.time() - process.create_time() < scope.config.units.gateway_start
    return False


def is_loading(scope: Scope, launch: Launch) -> bool:
    """A gateway takes seconds to load before it writes down its pid. A command line is too little
    proof to end a process by, so none is returned."""
    for process in () if scope.foreign else mentioning(["gateway"]):
        with suppress(psutil.Error):
            command = process.cmdline() if is_starting(scope, process) else []
            if "gateway" in command and launch.is_made_by(command, process.environ()):
                return True
    return False
