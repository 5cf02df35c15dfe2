"""The rule for a systemd service."""

import shlex
from collections import Counter
from collections.abc import Iterator

from notgreen.model.evidence import Block, Evidence, Lines, Pairs
from notgreen.model.findings import Finding
from notgreen.readings.units import JournalExcerpt, MissingPath, Service
from notgreen.rules.base import Moment, Trouble, worst
from notgreen.rules.units.loops import (
    Rhythm,
    loop_facts,
    poller_in_words,
    restarts_in_words,
    rhythm_of,
)
from notgreen.text.wording import count, local_time, span

_MEND_OR_DROP = ("restart", "disable")
_BADLY_SET = {
    "bad-setting": "systemd refuses its unit file",
    "error": "its unit file cannot be loaded",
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


def judge_service(
    service: Service, excerpt: JournalExcerpt | None, remote: MissingPath | None, moment: Moment
) -> Finding:
    rhythm = rhythm_of(service, excerpt, moment)
    failing = rhythm.kind == "loop" or service.phase == "failed" or _has_fallen(service)
    missing = (service.missing or remote) if failing else None
    troubles = [*_faults(service, rhythm, missing, moment), *_lesser(service, rhythm)]
    shown = worst("units", troubles or [_healthy(service)])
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
    restarts = restarts_in_words(service, rhythm)
    if missing:
        name = missing.path if missing.role != "script" else missing.path.rpartition("/")[2]
        yield Trouble(
            "ghost",
            f"{restarts}: {name} is missing" if service.restarts else f"{name} is missing",
            f"Its {missing.role}, {missing.path}, does not exist. Put that back or correct the "
            "unit; if the unit is a leftover, disable it.",
            _systemctl(service, "disable --now"),
            fixes=_MEND_OR_DROP,
        )
    if rhythm.kind == "loop":
        ending = "exits 0 and is started again" if service.clean_exit else service.exit
        yield Trouble(
            "crash-loop",
            f"{restarts}: {ending or 'it keeps going down'}",
            "It is restarted too slowly to reach its start limit, so `--failed` never lists it. "
            "Fix the error in its log, then restart it; or disable it.",
            fixes=_MEND_OR_DROP,
        )
    yield from _failures(service, rhythm, moment)


def _failures(service: Service, rhythm: Rhythm, moment: Moment) -> Iterator[Trouble]:
    mend = "Fix the error in its log, then restart it."
    if service.phase == "failed":
        gave_up = f"gave up after {count(service.restarts, 'restart')}: " * service.start_limit
        yield Trouble("failed", gave_up + service.exit, mend, fixes=_MEND_OR_DROP)
    elif _has_fallen(service) and rhythm.kind != "loop":
        if service.delay >= moment.config.units.poller_period:
            really = f"{service.exit}; tried again only after {span(service.delay)}"
            yield Trouble("failed", really, mend, fixes=_MEND_OR_DROP)
    elif service.phase == "stopped":
        edit = _systemctl(service, "edit --full --force")
        if service.load in _BADLY_SET:
            remedy = "Mend the setting that its log names."
            yield Trouble("failed", _BADLY_SET[service.load], remedy, edit)
        elif service.load == "not-found":
            remedy = "Install it, or correct its name under [[unit]]."
            yield Trouble("failed", "named in the config, and there is no such unit", remedy)
        elif service.must_run:
            remedy, start = "[[unit]] says that it must run.", _systemctl(service, "start")
            yield Trouble(
                "down", "should be running, and is not", remedy, start, fixes=("restart",)
            )


def _lesser(service: Service, rhythm: Rhythm) -> Iterator[Trouble]:
    if user := service.lacks_linger:
        yield Trouble(
            "no-linger",
            f"runs only while {user} is logged in",
            "It stops at the last logout and does not start at boot. Let the user linger.",
            f"sudo loginctl enable-linger {shlex.quote(user)}",
        )
    if rhythm.kind == "poller":
        remedy = "Nothing is wrong if that is its design. A timer would say so more plainly."
        yield Trouble("poller", poller_in_words(rhythm), remedy, fixes=_MEND_OR_DROP)
    elif rhythm.kind == "steady" and service.phase == "waiting":
        really = f"{service.exit}; about to be restarted"
        yield Trouble("restarted", really, "Its log tells why it went down.", fixes=_MEND_OR_DROP)
    elif rhythm.kind == "steady" and service.phase == "up" and service.restarts:
        last = f", the last at {local_time(service.started_at)}" if service.started_at else ""
        really = count(service.restarts, "restart") + last
        yield Trouble("restarted", really, "Its log tells why it went down.", fixes=("restart",))
    if service.ignored_exit and service.phase != "waiting":
        yield Trouble(
            "ignored-exit",
            f"{service.exit}, which the unit is told to ignore",
            'Remove the "-" from the start of its ExecStart= to have failures count.',
            _systemctl(service, "edit --full"),
            fixes=("restart",),
        )


def _healthy(service: Service) -> Trouble:
    if service.phase == "stopped":
        return Trouble("stopped", "not running", fixes=("restart",))
    if service.says == "activating":
        return Trouble("running", "still starting, or a one-shot at work", fixes=("restart",))
    really = "ran to its end" if "exited" in service.says else "no restarts"
    return Trouble("running", really, fixes=("restart",))


def _systemctl(service: Service, verb: str) -> str:
    prefix = "systemctl --user" if service.owner == "user" else "sudo systemctl"
    return f"{prefix} {verb} {shlex.quote(service.subject)}"


def _evidence(
    service: Service, shown: Trouble, rhythm: Rhythm, excerpt: JournalExcerpt | None
) -> Evidence:
    rows = [
        ("runs", service.runs),
        ("unit file", service.unit_file),
        ("last start", local_time(service.started_at) if service.started_at else ""),
        ("last exit", service.exit),
        ("wait before a restart", f"{service.delay:g}s" if service.restarts else ""),
        ("CPU", _cpu(service, rhythm)),
    ]
    blocks: list[Block] = [Pairs("Unit", [row for row in rows if row[1]])]
    if excerpt and excerpt.lines:
        blocks.append(Lines("Journal", excerpt.lines))
    systemctl, name = f"systemctl --{service.owner}", shlex.quote(service.subject)
    properties = "LoadState,ActiveState,SubState,Result,NRestarts,ExecMainStatus"
    return Evidence(
        says_from=f"{systemctl} list-units",
        really_from="the unit's NRestarts and last exit, the paths that it names, and the journal",
        blocks=blocks,
        remedy=shown.remedy,
        snippet=shown.snippet,
        command=f"{systemctl} show -p {properties} -- {name}",
    )


def _cpu(service: Service, rhythm: Rhythm) -> str:
    if not service.cpu_seconds:
        return ""
    used = f"{service.cpu_seconds:.2f}s in its latest run"
    if rhythm.kind == "steady" or not rhythm.period:
        return used
    return f"{used}, so it burns {service.cpu_seconds / rhythm.period:.1%} of a core"
