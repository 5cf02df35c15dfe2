"""Is it mounted, and does a real read answer in time?"""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from notgreen.model.findings import Finding
from notgreen.readings.mounts import MountPoint
from notgreen.rules.base import Moment, Readings, worst
from notgreen.rules.mounts.evidence import evidence
from notgreen.rules.mounts.troubles import troubles

_BROKEN = ("hung", "dead", "unmounted")


def judge(readings: Readings, moment: Moment) -> Iterator[Finding]:
    first_alarms: dict[tuple[str, str], str] = {}
    for point in sorted(readings.of(MountPoint), key=lambda point: point.subject):
        finding = _finding(point, moment)
        if finding.verdict in ("fail", "warn"):
            finding.cause = _shared_cause(point, finding, first_alarms)
        yield finding


def _finding(point: MountPoint, moment: Moment) -> Finding:
    found = troubles(point, moment)
    trouble = worst("mounts", found)
    read = point.read if point.read and point.read.steps else None
    space = read.space if read else None
    measures = {}
    if read:
        # One digit is enough for a trend, and spares history a sample at every read.
        measures["read_ms"] = float(f"{round(read.slowest_ms):.1g}")
    if space:
        measures["used_percent"] = round(space.percent)
    return point.finding(
        trouble.state,
        says=_says(point),
        really=trouble.really,
        also=[other.state for other in found],
        facts=_facts(point),
        fixes=trouble.fixes,
        gauge=(round(space.percent), 100) if space else None,
        measures=measures,
        evidence=evidence(point, trouble),
    )


def _says(point: MountPoint) -> str:
    if point.presence == "missing":
        return "in fstab" if point.listed_in else "expected"
    return point.presence


def _facts(point: MountPoint) -> dict[str, Any]:
    read = point.read
    return {
        "read_ms": read.slowest_ms if read and read.steps else None,
        "host_answers": point.host.answers if point.host else None,
        "device": point.device,
        "type": point.type,
        "used_percent": round(read.space.percent, 1) if read and read.space else None,
        "free_bytes": read.space.available if read and read.space else None,
        "error": read.error or None if read else None,
    }


def _shared_cause(
    point: MountPoint, finding: Finding, first_alarms: dict[tuple[str, str], str]
) -> str | None:
    """An earlier alarm with the same root: a broken mount above, the same disk, the same server."""
    roots = [(finding.state, point.volume)] if point.volume else []
    above = []
    if finding.state in _BROKEN:
        above = [("broken", str(parent)) for parent in PurePosixPath(point.subject).parents]
        roots.append(("broken", point.subject))
        if point.host and point.host.answers is False:
            roots.append(("server", point.host.host))
    cause = next((first_alarms[root] for root in (*above, *roots) if root in first_alarms), None)
    for root in roots:
        first_alarms.setdefault(root, cause or finding.id)
    return cause
