"""Is a Hermes gateway alive, and should it be? Its state file says "running" long after."""

import shlex
import time
from contextlib import suppress

import psutil

from notgreen.access import files, tracking
from notgreen.access.processes import has_open
from notgreen.access.shapes import dig
from notgreen.model.errors import Unreadable
from notgreen.readings.launch import Launch
from notgreen.readings.scope import Scope
from notgreen.readings.units import Answer, Daemon
from notgreen.systems.hermes.install import SYSTEM, Install
from notgreen.systems.hermes.jobs.store import stored_jobs
from notgreen.systems.hermes.platforms import declared_platforms, is_served_by_the_default
from notgreen.systems.hermes.program import shown
from notgreen.systems.hermes.units import record
from notgreen.text.wording import count, local_time
from notgreen.toolkit.chats import safe_error
from notgreen.toolkit.jobs.schedules import parse_time
from notgreen.toolkit.units.daemons import is_loading, is_starting
from notgreen.toolkit.units.gateways import container_behind

_TICKED_WITHIN = 3600.0


def look_at_gateway(scope: Scope, install: Install) -> Daemon:
    state = record.stated(record.state_file(install))
    says = str(dig(state, "gateway_state") or "")
    process = record.gateway_process(install)
    if process and scope.foreign and not has_open(process, install.home):
        process = None
    answer, seen = _answer(scope, install, process, says)
    unit, command = usual_unit(scope, install)
    heartbeat = record.heartbeat_file(install)
    launch = Launch(
        program=SYSTEM,
        folder=str(install.home),
        folder_variable="HERMES_HOME",
        profile="" if install.profile == "default" else install.profile,
        home=str(scope.home) if unit else "",
    )
    daemon = Daemon(
        system=SYSTEM,
        owner=install.profile,
        subject=f"{SYSTEM} gateway",
        key="gateway",
        answer=answer,
        seen=seen,
        says=says.replace("_", " ") or "no record",
        pid=process.pid if process else None,
        starting=is_starting(scope, process),
        unit=unit,
        program=command,
        launch=launch,
        container=container_behind(scope.command_prefix),
        says_from=str(record.state_file(install)),
        really_from=f"its process, and {heartbeat}",
        start_command=shown(install, "gateway", "run"),
        command=f"date -u; cat {shlex.quote(str(heartbeat))}",
    )
    if answer == "silent" or scope.enclosure:  # whose state may overrule the answer
        daemon.needed_for = _jobs(install, ever_started=bool(says)) or _channels(install)
    if answer == "silent":
        daemon.starting |= not process and is_loading(scope, launch)
        _add_ending(daemon, install, state)
    if scope.enclosure and not daemon.stopped_at:
        daemon.bad_starts = starts = record.recent_starts(install)
        is_young = starts and time.time() - starts[-1] < scope.config.units.gateway_start
        daemon.starting |= bool(is_young) and answer == "silent" and not daemon.start_failed
    return daemon


def _add_ending(daemon: Daemon, install: Install, state: object) -> None:
    says, shut_down_at = dig(state, "gateway_state"), record.shut_down_at(install)
    daemon.complaint = safe_error(dig(state, "exit_reason"))
    daemon.start_failed = says == "startup_failed"
    if says == "stopped" and not files.exists(record.pid_file(install)):
        shut_down_at = shut_down_at or parse_time(dig(state, "updated_at"))
    elif not shut_down_at or says not in ("running", "draining"):
        daemon.crashed = bool(says) or files.exists(record.pid_file(install))
    daemon.crashed |= bool(daemon.complaint)  # it gave up by itself
    if daemon.crashed:
        daemon.bad_starts = record.recent_starts(install)
    else:
        daemon.stopped_at = shut_down_at


def usual_unit(scope: Scope, install: Install) -> tuple[str, str]:
    """The name that Hermes gives its unit, and words that mark a unit of another name."""
    if scope.foreign or install.root != scope.home / ".hermes":
        return "", ""
    if install.profile == "default":
        return "hermes-gateway.service", "hermes gateway"
    return f"hermes-gateway-{install.profile}.service", ""


def _answer(
    scope: Scope, install: Install, process: psutil.Process | None, says: str
) -> tuple[Answer, str]:
    beat = record.last_beat(install)
    fresh = beat is not None and time.time() - beat < scope.config.units.stale_heartbeat
    stale = f"its last heartbeat was at {local_time(beat)}" if beat else "it has no heartbeat"
    if process:
        with suppress(psutil.NoSuchProcess):
            if process.status() == psutil.STATUS_STOPPED:
                return "silent", "its process is frozen"
            if beat is None and not is_starting(scope, process):
                return "answers", "its process is alive. This release writes no heartbeat"
            # A fresh beat may be the last of the gateway before this one.
            if fresh and says != "starting" and (beat or 0) > process.create_time() - 2:
                return "answers", "its heartbeat is fresh"
            return "silent", "it is still starting" if fresh else stale
    if not scope.foreign:
        return "silent", "its process is gone" if says else "it has never been started"
    started = record.recent_starts(install)[-1:] if scope.enclosure else []
    if fresh and started and (beat or 0) < started[0] - 2:
        return "silent", "it has had no heartbeat since it was last started"
    if fresh and says == "running":
        return "answers", "its heartbeat is fresh"
    if scope.enclosure and (beat or says != "running"):
        ended = f"it is {says.replace('_', ' ')}" if says else "it has never been started"
        return "silent", stale if says == "running" else ended
    # A [[home]] is there to be watched; a `--home` may be last year's backup.
    return "out-of-sight" if scope.primary or beat is None else "silent", stale


def _channels(install: Install) -> str:
    channels = 0 if is_served_by_the_default(install) else sum(declared_platforms(install).values())
    return count(channels, "chat channel") if channels else ""


def _jobs(install: Install, ever_started: bool) -> str:
    if dig(install.settings, "cron", "provider") not in (None, "", "builtin"):
        return ""
    with suppress(Unreadable), tracking.unwatched():
        ticked = files.status(install.home / "cron/.tick.lock")
        if not ever_started and ticked and time.time() - ticked.st_mtime < _TICKED_WITHIN:
            return ""  # something else calls `hermes cron tick`
        if jobs := sum(job.active for job in stored_jobs(install)):
            return count(jobs, "active job")
    return ""
