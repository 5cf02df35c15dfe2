"""The proof behind a mount's row."""

import shlex

from notgreen.model.evidence import Block, Evidence, Pairs
from notgreen.model.platform import on_mac
from notgreen.readings.mounts import MountPoint
from notgreen.rules.base import Trouble
from notgreen.rules.mounts.troubles import host_in_words, milliseconds
from notgreen.text.wording import size

_TABLE = "the kernel's mount table"


def evidence(point: MountPoint, trouble: Trouble) -> Evidence:
    mounted = point.presence == "mounted"
    expected_by = point.listed_in or ("[[mount]] in the config" if point.configured else _TABLE)
    blocks: list[Block] = []
    if rows := _description(point):
        blocks.append(Pairs("Mount", rows))
    if point.read and point.read.steps:
        steps = [(name, milliseconds(ms)) for name, ms in point.read.steps]
        blocks.append(Pairs("Requests", steps))
    return Evidence(
        says_from=_TABLE if mounted else expected_by,
        really_from=f"a timed read of {point.canary or point.subject}" if mounted else _TABLE,
        blocks=blocks,
        remedy=trouble.remedy,
        snippet=trouble.snippet,
        command=_command(point, trouble.state),
    )


def _description(point: MountPoint) -> list[tuple[str, str]]:
    space, host = point.read and point.read.space, point.host
    rows = {
        "Source": point.device,
        "Type": point.type,
        "Listed in": point.listed_in,
        "Space": space and f"{size(space.used)} used, {size(space.available)} free",
        "Server": host and f"{host.host}, port {host.port}. {host_in_words(host)}",
    }
    return [(label, value) for label, value in rows.items() if value]


def _command(point: MountPoint, state: str) -> str:
    path = shlex.quote(point.subject)
    ask = f"df {path}" if on_mac() else f"stat -f {path}"
    if point.presence != "mounted" or state == "read-only":
        if on_mac():
            return f"mount | grep -F {shlex.quote(f' on {point.subject} (')} || echo not mounted"
        return f"findmnt --nocanonicalize --mountpoint {path} || echo not mounted"
    if state == "full":
        return f"df -h {path}; df -i {path}"
    if point.read and point.read.error and point.read.at_canary:
        return f"head -c 1 {shlex.quote(point.canary)}"
    if state == "hung":
        # In the background, since a call that is stuck on a mount outlives even SIGKILL.
        return f"({ask} && ls {path} && echo answered) & sleep 3"
    return f"time {ask}" if state == "slow" else f"{ask} && ls {path}"
