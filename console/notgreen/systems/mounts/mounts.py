"""Follows the mount table, and keeps one isolated read going for each file system in it."""

from pathlib import Path

from notgreen.access import tracking
from notgreen.model.errors import Unreadable
from notgreen.readings.base import Reading, Unjudged
from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope
from notgreen.systems.mounts.fstab import FstabEntry, fstab_path, read_fstab
from notgreen.systems.mounts.reader import SYSTEM, describe, read_volume, unanswered
from notgreen.systems.mounts.table import current_table, option
from notgreen.systems.mounts.targets import Target, choose_targets

_GRACE_SECONDS = 0.6
"""A mount that takes just its `hung` time over a request has answered, and is only slow."""


def probes(scope: Scope) -> list[Probe]:
    read, every = call(read_table), scope.config.refresh.poll
    return [Probe(name="table", panes=("mounts",), read=read, every=every)]


def read_table(scope: Scope) -> Outcome:
    tracking.watch_mounts()
    tracking.watch(fstab_path(scope))
    with tracking.unwatched():
        return survey(scope)


def survey(scope: Scope) -> Outcome:
    fstab, readings = _fstab(scope)
    table = current_table()
    volumes: dict[str, list[Target]] = {}
    for target in choose_targets(scope, table, fstab):
        if target.presence in ("automount", "noauto"):
            readings.append(describe(target))
        else:
            local = target.entry and not target.entry.remote
            volumes.setdefault(target.volume if local else target.path, []).append(target)
    return Outcome(
        readings=readings,
        examined=len(readings),
        probes=[_probe(scope, tuple(targets)) for targets in volumes.values()],
    )


def _fstab(scope: Scope) -> tuple[list[FstabEntry], list[Reading]]:
    file = fstab_path(scope)
    entries: list[FstabEntry] = []
    try:
        entries, bad_lines = read_fstab(file)
        problems = {f"{file}:{line}": "`mount` cannot parse this line." for line in bad_lines}
    except Unreadable as error:
        problems = {str(file): str(error)}
    return entries, [
        Unjudged(pane="mounts", system=SYSTEM, owner="", subject=subject, reason=reason)
        for subject, reason in problems.items()
    ]


def _probe(scope: Scope, targets: tuple[Target, ...]) -> Probe:
    first = targets[0]
    return Probe(
        # With the device in the name, a read that is stuck on a detached mount does not hold the
        # lock of the one that replaced it.
        name=f"{first.path} ({first.entry.number})" if first.entry else first.path,
        panes=("mounts",),
        read=call(read_volume, targets),
        if_stuck=call(unanswered, targets),
        path=Path(first.path),
        every=_interval(scope, first),
        deadline=scope.config.mounts.hung + _GRACE_SECONDS,
    )


def _interval(scope: Scope, target: Target) -> float:
    poll = scope.config.refresh.poll
    every = min(scope.config.mounts.every, poll) if target.entry and target.entry.remote else poll
    # Each read counts as use, so reading more often would keep an automount from ever resting.
    expiry = option(target.automounter.options, "timeout") if target.automounter else ""
    return max(every, 2.0 * int(expiry)) if expiry.isdecimal() else every
