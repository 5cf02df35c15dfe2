"""The rule for a systemd service or a launchd job."""

import shlex
from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from notgreen.model.evidence import Block, Evidence, Lines, Pairs
from notgreen.model.findings import Finding
from notgreen.readings.units import JournalExcerpt, MissingPath, Service, systemctl_for
from notgreen.rules.base import Moment, Trouble, worst
from notgreen.rules.units.loops import (
    Rhythm,
    loop_facts,
    loop_in_words,
    poller_in_words,
    restarts_in_words,
    rhythm_of,
)
from notgreen.text.wording import clock_time, count, duration, local_time

_FIX_OR_DROP = ("restart", "disable")
_NOT_LISTED = " `systemctl --failed` does not list it, because systemd has not given up on it."
_BADLY_SET = {
    "bad-setting": "systemd refuses a setting in its unit file.",
    "error": "systemd cannot load its unit file.",
}


def without_needless_searches(services: list[Service]) -> Iterator[Service]:
    """A unit from our config is missing only if every manager that might have it says so."""
    misses: Counter[str] = Counter()
    for service in sorted(services, key=lambda service: service.owner):
        if service.load == "not-found" and service.phase == "stopped":
            misses[service.subject] += 1
            if misses[service.subject] < service.sought_in:
                continue
        yield service


def as_journalled(service: Service, excerpt: JournalExcerpt | None) -> Service:
    """Many programs exit with an error when they are told to stop. That is no failure."""
    stopped_at = excerpt and excerpt.stopped_at
    if service.phase == "failed" and stopped_at and stopped_at > (service.started_at or 0):
        return replace(service, phase="stopped", stopped_at=stopped_at)
    return service


def judge_service(
    service: Service, excerpt: JournalExcerpt | None, remote: MissingPath | None, moment: Moment
) -> Finding:
    rhythm = rhythm_of(service, excerpt, moment)
    failing = rhythm.kind == "loop" or service.phase == "failed" or _has_fallen(service)
    missing = (service.missing or remote) if failing else None
    troubles = [*_faults(service, rhythm, missing, moment), *_lesser(service, rhythm, moment.now)]
    shown = worst("units", troubles or [_healthy(service, moment.now)])
    facts = loop_facts(service, rhythm) | {"missing_path": missing and missing.path}
    return service.finding(
        shown.state,
        says=service.says,
        really=shown.really,
        also=[trouble.state for trouble in troubles],
        facts=facts,
        fixes=shown.fixes,
        quote=excerpt.cause if excerpt and not missing and shown.state in _QUOTED else "",
        measures={"restarts": service.restarts} if service.phase != "stopped" else {},
        evidence=_evidence(service, shown, rhythm, excerpt) if troubles else None,
    )


_QUOTED = ("crash-loop", "failed")


def _has_fallen(service: Service) -> bool:
    return service.phase == "waiting" and not service.clean_exit


def _faults(
    service: Service, rhythm: Rhythm, missing: MissingPath | None, moment: Moment
) -> Iterator[Trouble]:
    if missing:
        name = missing.path if missing.role != "script" else missing.path.rpartition("/")[2]
        tried = f" {service.supervisor} has tried {count(service.restarts, 'time')}."
        tried *= bool(service.restarts)
        yield Trouble(
            "ghost",
            f"Its {missing.role} {name} is missing, so it cannot start.{tried}",
            f"Put {missing.path} back, or correct the path in the unit. If you no longer need the "
            "unit, disable it.",
            command_to(service, "disable --now"),
            fixes=_FIX_OR_DROP,
        )
    if rhythm.kind == "loop":
        yield Trouble(
            "crash-loop",
            loop_in_words(service, rhythm),
            "Fix the error in its log and restart it, or disable it."
            + _NOT_LISTED * (service.supervisor == "systemd"),
            fixes=_FIX_OR_DROP,
        )
    yield from _failures(service, rhythm, moment)


def _failures(service: Service, rhythm: Rhythm, moment: Moment) -> Iterator[Trouble]:
    repair, failed = "Fix the error in its log, then restart it.", f"It failed ({service.exit})"
    if service.phase == "failed":
        gave_up = f", and systemd gave up after {count(service.restarts, 'restart')}"
        really = f"{service.why_stopped or failed}{gave_up * service.start_limit}."
        yield Trouble("failed", really, repair, fixes=_FIX_OR_DROP)
    elif _has_fallen(service) and rhythm.kind != "loop":
        if service.delay >= moment.config.units.poller_period:
            waits = f"{service.supervisor} waits {duration(service.delay)}"
            really = f"{failed}, and {waits} before it tries again."
            yield Trouble("failed", really, repair, fixes=_FIX_OR_DROP)
    elif service.phase == "stopped":
        if service.load in _BADLY_SET:
            remedy, edit = "Correct the setting that its log names.", "edit --full --force"
            yield Trouble("failed", _BADLY_SET[service.load], remedy, command_to(service, edit))
        elif service.load == "not-found":
            remedy = "Install it, or correct its name under [[unit]] in notgreen's config."
            yield Trouble("failed", "There is no such unit, although [[unit]] names it.", remedy)
        elif service.must_run:
            really = f"{_stop_in_words(service, moment.now)}, but [[unit]] says that it must run."
            start = command_to(service, "start")
            yield Trouble("down", really, "Start it.", start, fixes=("restart",))


def _lesser(service: Service, rhythm: Rhythm, now: float) -> Iterator[Trouble]:
    if user := service.lacks_linger:
        yield Trouble(
            "no-linger",
            f"It will stop when {user} logs out, and will not start at boot.",
            f"Turn on lingering, which keeps {user}'s services running without a login.",
            f"sudo loginctl enable-linger {shlex.quote(user)}",
        )
    if rhythm.kind == "poller":
        timer = "A systemd timer" if service.supervisor == "systemd" else "A StartInterval"
        remedy = f"Nothing is wrong if it is meant to. {timer} would make that clearer."
        yield Trouble("poller", poller_in_words(rhythm), remedy, fixes=_FIX_OR_DROP)
    elif rhythm.kind == "steady" and service.starting:
        really = f"It is starting, and {service.supervisor} is waiting for it to be ready."
        yield Trouble("starting", really, fixes=("restart",))
    elif rhythm.kind == "steady" and (
        service.phase == "waiting" or (service.phase == "up" and service.restarts)
    ):
        fixes = _FIX_OR_DROP if service.phase == "waiting" else ("restart",)
        really = restarts_in_words(service, now)
        yield Trouble("restarted", really, "Its log says why it ended.", fixes=fixes)
    if service.ignored_exit and service.phase != "waiting":
        yield Trouble(
            "ignored-exit",
            f"It failed ({service.exit}), and its unit file says to ignore that.",
            'To make failures count, remove the "-" from the start of its ExecStart=.',
            command_to(service, "edit --full"),
            fixes=("restart",),
        )


def _healthy(service: Service, now: float) -> Trouble:
    if service.phase == "stopped":
        why = f" systemd calls it failed because of how it ended ({service.exit})."
        really = f"{_stop_in_words(service, now)}.{why * (service.says == 'failed')}"
        return Trouble("stopped", really, fixes=("restart",))
    really = {
        "activating": "It is doing its work, and has not finished yet.",
        "deactivating": "It is shutting down.",
        "active (exited)": "It has done its work and exited.",
    }.get(service.says, "It is running, with no restarts.")
    return Trouble("running", really, fixes=("restart",))


def _stop_in_words(service: Service, now: float) -> str:
    if service.stopped_at:
        return f"It was stopped on request at {clock_time(service.stopped_at, now)}"
    return service.why_stopped or "It is not running"


def command_to(service: Service, verb: str) -> str:
    if service.supervisor != "systemd":
        return service.commands.get(verb, "")
    return f"{systemctl_for(service.owner)} {verb} {shlex.quote(service.subject)}"


def _evidence(
    service: Service, shown: Trouble, rhythm: Rhythm, excerpt: JournalExcerpt | None
) -> Evidence:
    rows = [
        ("runs", service.runs),
        ("unit file", service.unit_file),
        ("last start", local_time(service.started_at) if service.started_at else ""),
        ("last exit", service.exit),
        ("wait before a restart", f"{service.delay:g} s" if service.restarts else ""),
        ("CPU", _cpu(service, rhythm)),
    ]
    blocks: list[Block] = [Pairs("Unit", [row for row in rows if row[1]])]
    is_systemd = service.supervisor == "systemd"
    if excerpt and excerpt.lines:
        blocks.append(Lines("Journal" if is_systemd else "Log", excerpt.lines))
    asking = "systemctl --system" if service.owner == "system" else systemctl_for(service.owner)
    name = shlex.quote(service.subject)
    properties = "LoadState,ActiveState,SubState,Result,NRestarts,ExecMainStatus"
    log, other = "the journal" if is_systemd else "its log", service.commands.get("show")
    return Evidence(
        says_from=other or f"{asking} list-units",
        really_from=f"its restart count and last exit, the paths that it names, and {log}",
        blocks=blocks,
        remedy=shown.remedy,
        snippet=shown.snippet,
        command=other or f"{asking} show -p {properties} -- {name}",
    )


def _cpu(service: Service, rhythm: Rhythm) -> str:
    if not service.cpu_seconds:
        return ""
    used = f"{service.cpu_seconds:.2f} s in its latest run"
    if rhythm.kind == "steady" or not rhythm.period:
        return used
    return f"{used}, so the loop uses {service.cpu_seconds / rhythm.period:.1%} of a core"
