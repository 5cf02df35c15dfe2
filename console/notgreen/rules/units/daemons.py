"""The rule for an agent's gateway or worker."""

from collections.abc import Iterator
from itertools import pairwise
from statistics import median

from msgspec.structs import replace

from notgreen.model.belonging import RUN_BY
from notgreen.model.evidence import Evidence
from notgreen.model.findings import Finding, instant
from notgreen.readings.units import Daemon, Service
from notgreen.rules.base import Moment, Trouble, worst
from notgreen.rules.units.leaks import leaks_of, memory_measure
from notgreen.rules.units.runners import Runners
from notgreen.rules.units.services import command_to
from notgreen.rules.units.usage import usage_facts
from notgreen.text.wording import clock_time, count, duration, sentence

_RESTART = ("restart",)
_UNIT_TROUBLES = {"ghost": "cannot start", "crash-loop": "keeps crashing", "failed": "has failed"}


def judge_daemon(daemon: Daemon, runners: Runners, moment: Moment) -> Finding:
    runner = runners.row
    if runners.container and runners.container.phase != "up":  # its files may still look fresh
        daemon = replace(
            daemon, answer="silent", seen="its container is not running", starting=False
        )
    troubles = [_life(daemon, runners, moment), *_doubled(daemon, runners)]
    troubles += leaks_of(daemon, moment)
    shown = worst("units", troubles)
    stopped_at = _stopped_at(daemon, runners)
    unit = daemon.unit
    if runners.service and runners.service.supervisor != "systemd":
        unit = runners.service.subject
    finding = daemon.finding(
        shown.state,
        says=daemon.says,
        really=shown.really,
        also=[each.state for each in troubles if each.state in ("doubled", "leaking")],
        facts={"restarts": None, "restarts_per_hour": None, "missing_path": None}
        | {"pid": daemon.pid, "unit": unit or None, RUN_BY: runner and runner.id}
        | {"stopped_at": instant(stopped_at) if stopped_at else None}
        | usage_facts(daemon.usage),
        fixes=shown.fixes or troubles[0].fixes,
        quote=shown.quote,
        cause=shown.cause,
        measures=memory_measure(daemon, moment),
        evidence=Evidence(
            says_from=daemon.says_from,
            really_from=daemon.really_from,
            remedy=shown.remedy,
            snippet=shown.snippet,
            command=daemon.command,
        ),
    )
    finding.has_logs |= bool(runner and runner.has_logs)
    return finding


def _life(daemon: Daemon, runners: Runners, moment: Moment) -> Trouble:
    seen, runner = sentence(daemon.seen[:1].upper() + daemon.seen[1:]), runners.row
    is_alone = not runner or (daemon.apart and runner.verdict != "fail")
    loops = is_alone and _starts_in_a_loop(daemon, runners, moment)
    if daemon.answer == "answers" and not loops:
        return Trouble("running", seen, fixes=_RESTART)
    if daemon.untrusted:
        remedy = "Check that notgreen can read that file. If it was renewed, restart the gateway."
        return Trouble("unknown", seen, remedy)
    if daemon.answer == "out-of-sight":
        remedy = "It may run on another machine or in a container. Run notgreen there to watch it."
        return Trouble("unwatched", seen, remedy)
    if runner and runner.verdict == "fail":
        trouble = _UNIT_TROUBLES.get(runner.state, "is down")
        really = f"{runner.subject}, which runs it, {trouble}. {seen}"
        remedy = f"Repair {runner.subject} first."
        return Trouble("down", really, remedy, fixes=_RESTART, cause=runner.id)
    if runners.service and runners.service.says == "deactivating":
        return Trouble("stopped", "It is shutting down.", fixes=_RESTART)
    if loops:
        lately = duration(moment.config.units.slowest_loop)
        really = f"It keeps crashing: {count(loops, 'start')} in the last {lately}."
        if runner and runners.container:
            really += f" Its container, {runner.subject}, stays up."
        remedy = "Fix the error in its log, then restart it."
        return Trouble("crash-loop", really, remedy, quote=daemon.complaint, fixes=_RESTART)
    if daemon.starting or _is_being_started(daemon, runners, moment):
        return Trouble("starting", "It is starting, and does not answer yet.", "Give it a moment.")
    if daemon.pid:
        really = f"It is running as pid {daemon.pid}, but {daemon.seen}."
        return Trouble("down", really, "Restart it.", fixes=_RESTART)
    if runner and runner.state != "stopped" and not daemon.apart:
        really = f"{runner.subject} is active, but {daemon.seen}."
        return Trouble("down", really, "Read its log, and restart it.", fixes=_RESTART)
    return _not_running(daemon, runners, moment.now)


def _not_running(daemon: Daemon, runners: Runners, now: float) -> Trouble:
    start = command_to(runners.service, "start") if runners.service else daemon.start_command
    stopped_at = _stopped_at(daemon, runners)
    if daemon.crashed and not stopped_at:
        really = f"It crashed or was killed: {daemon.seen}."
        if daemon.start_failed:
            really = f"Its last start failed, and {daemon.seen}."
        elif runners.container and runners.container.phase != "up":
            really = f"Its container, {runners.container.subject}, is not running."
        elif daemon.place or daemon.container:  # its process is out of sight, and may merely hang
            really = f"Its files say that it runs, but {daemon.seen}."
        remedy = "Look in its log for the reason, then start it."
        return Trouble("down", really, remedy, start, daemon.complaint, _RESTART)
    ended = "It is not running"
    if stopped_at:
        ended = f"It was stopped on request at {clock_time(stopped_at, now)}"
    if daemon.needed_for:
        really = f"{ended}, but is needed for {daemon.needed_for}."
        if not stopped_at:
            really = f"It is needed for {daemon.needed_for}, but {daemon.seen}."
        remedy = "Start it. If it is meant to stay off, ignore this row."
        return Trouble("down", really, remedy, start, fixes=_RESTART)
    idle = "It starts again when it is needed." if daemon.on_demand else "Nothing needs it."
    return Trouble("stopped", f"{ended}. {idle}", "", start, fixes=_RESTART)


def _stopped_at(daemon: Daemon, runners: Runners) -> float | None:
    """systemd knows of a stop even where it had to kill the process."""
    if daemon.pid or daemon.answer != "silent":
        return None
    by_unit = runners.service.stopped_at if runners.service else None
    started_since = by_unit and daemon.bad_starts and daemon.bad_starts[-1] > by_unit
    return daemon.stopped_at or (None if started_since else by_unit)


def _is_being_started(daemon: Daemon, runners: Runners, moment: Moment) -> bool:
    """Its unit or container knows before the gateway has left any trace."""
    service, container, limits = runners.service, runners.container, moment.config.units
    if container and container.phase == "up" and (daemon.crashed or not daemon.apart):
        return moment.is_before((container.started_at or 0) + limits.gateway_start)
    if daemon.pid or service is None:
        return False
    return service.phase == "waiting" or moment.is_before(service.up_since + limits.gateway_start)


def _starts_in_a_loop(daemon: Daemon, runners: Runners, moment: Moment) -> int:
    """Under a supervisor that we cannot ask, each look would find it merely starting."""
    limits = moment.config.units
    starts = [at for at in daemon.bad_starts if moment.now - at < limits.slowest_loop]
    if container := runners.container:
        since = (container.started_at or 0) if container.phase == "up" else moment.now
        starts = [at for at in starts if at >= since]
    if len(starts) <= limits.loop_restarts:
        return 0
    must_last: float = limits.just_started
    if daemon.answer == "answers":  # as it may have in each of the runs before
        must_last = max(must_last, 2 * median(later - at for at, later in pairwise(starts)))
    goes_on = daemon.starting or moment.is_before(starts[-1] + must_last)
    return len(starts) if goes_on else 0


def _doubled(daemon: Daemon, runners: Runners) -> Iterator[Trouble]:
    if not runners.rivals:
        return
    rival = runners.rivals[0][0]
    if runners.service:
        really = f"Two units start it: {_named(runners.service)} and {_named(rival)}."
    else:
        how = f"{daemon.supervisor} runs it" if daemon.supervisor else "It was started by hand"
        really = f"{how}, and {_named(rival)} starts it too."
    remedy = "Only one gateway can use its folder and port. Keep one, and turn the other off."
    yield Trouble("doubled", really, remedy, command_to(rival, "disable --now"))


def _named(service: Service) -> str:
    return f"{service.subject.removesuffix('.service')} ({service.owner})"
