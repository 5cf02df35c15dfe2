"""Follows the mount table, and keeps one isolated read going for each file system in it."""

import select
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from pathlib import Path

from notgreen.access import tracking
from notgreen.model.errors import Unreadable
from notgreen.model.platform import has_proc
from notgreen.readings.base import Reading, Unjudged
from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope
from notgreen.systems.mounts.fstab import FstabEntry, fstab_path, read_fstab
from notgreen.systems.mounts.reader import SYSTEM, describe, read_volume, unanswered
from notgreen.systems.mounts.table import current_table, option
from notgreen.systems.mounts.targets import Target, choose_targets

_HEARTBEAT_SECONDS = 5.0
_SETTLE_SECONDS = 0.2
_GRACE_SECONDS = 0.6
"""A mount that takes just its `hung` time over a request has answered, and is only slow."""


def probes(scope: Scope) -> list[Probe]:
    follower = call(follow)
    return [
        Probe(
            name="table", panes=("mounts",), read=follower, resident=True, every=_HEARTBEAT_SECONDS
        )
    ]


def follow(scope: Scope) -> Generator[Outcome | None]:
    fstab = fstab_path(scope)
    with _table_changes() as changed:
        while True:
            stamp = tracking.stamp(fstab)
            with tracking.unwatched():
                outcome = survey(scope)
            yield outcome
            while not changed() and tracking.stamp(fstab) == stamp:
                yield None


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


@contextmanager
def _table_changes() -> Iterator[Callable[[], bool]]:
    """A function that waits a heartbeat, and tells whether the table may have changed."""
    if not has_proc():  # macOS announces nothing
        yield _after_a_heartbeat
        return
    events = select.poll()

    def changed() -> bool:
        if not events.poll(_HEARTBEAT_SECONDS * 1000):
            return False
        time.sleep(_SETTLE_SECONDS)  # starting a container mounts a dozen things
        events.poll(0)
        return True

    with open("/proc/self/mountinfo", "rb") as file:
        events.register(file, select.POLLPRI)
        yield changed


def _after_a_heartbeat() -> bool:
    time.sleep(_HEARTBEAT_SECONDS)
    return True
