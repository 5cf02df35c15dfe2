"""What is the matter with one mount point."""

import shlex
from collections.abc import Iterator

from notgreen.config.mounts import Mounts
from notgreen.model.platform import on_mac
from notgreen.readings.mounts import HostCheck, MountPoint, TimedRead
from notgreen.rules.base import Moment, Trouble
from notgreen.text.wording import duration, size

_DENIED = ("EACCES", "EPERM")


def troubles(point: MountPoint, moment: Moment) -> list[Trouble]:
    """Never empty: a healthy mount has its `ok`."""
    if point.stuck_since is not None:
        waited = duration(moment.now - point.stuck_since)
        return [_broken(point, "hung", f"It has not answered for {waited}.")]
    if point.presence == "automount":
        return [Trouble("idle", "It is mounted automatically when something uses it.")]
    if point.presence == "noauto":
        return [Trouble("idle", "It is mounted only on request.")]
    if point.read is None:
        return [_broken(point, "unmounted", "Nothing is mounted here.")]
    if point.read.error:
        return [_failed_read(point, point.read)]
    return list(_warnings(point, point.read, moment.config.mounts)) or [_healthy(point, point.read)]


def milliseconds(ms: float) -> str:
    if ms >= 1000:
        return f"{ms / 1000:.1f} s"
    return f"{ms:.0f} ms" if ms >= 10 else f"{max(ms, 0.1):.1f} ms"


def host_in_words(host: HostCheck) -> str:
    return {
        "open": f"Its server answers in {milliseconds(host.ms)}.",
        "closed": f"Its server is up, but port {host.port} is closed.",
        "silent": "Its server does not answer.",
        "unresolved": "Its server's name does not resolve.",
    }[host.result]


def _broken(point: MountPoint, state: str, really: str) -> Trouble:
    if state == "unmounted":
        remedy = "Mount it. Until then, whatever is written here lands on the disk underneath."
    else:
        remedy = "Detach it and mount it again."
    if point.host and point.host.result in ("silent", "closed"):
        remedy = f"Check the server {point.host.host} first. {remedy}"
    snippet = point.remount_command
    if on_mac():
        can_detach = state != "unmounted" and point.subject not in ("/", "/System/Volumes/Data")
        snippet = f"sudo umount -f {shlex.quote(point.subject)}" * can_detach
    elif not snippet:
        remedy += " If you add it to fstab, notgreen can do that for you."
        if state != "unmounted" and point.subject != "/":
            snippet = f"sudo umount --lazy --no-canonicalize {shlex.quote(point.subject)}"
    if point.host:
        really += f" {host_in_words(point.host)}"
    return Trouble(state, really, remedy, snippet, fixes=("remount",))


def _failed_read(point: MountPoint, read: TimedRead) -> Trouble:
    unread = f"{'Its canary file' if read.at_canary else 'It'} cannot be read: {read.error_text}"
    if read.error in _DENIED:
        # Another user's mount is none of our business, unless our config asks for it.
        return Trouble(
            "unknown" if point.configured else "idle",
            f"{unread}.",
            "Run notgreen as a user who may read it, or under sudo.",
        )
    if read.at_canary and read.error in ("ENOENT", "ENOTDIR"):
        remedy = f"Something else is mounted here, or {point.canary} was removed."
        return Trouble("dead", "It answers, but its canary file is missing.", remedy)
    if read.error in ("ENOSYS", "ENOTSUP", "EOPNOTSUPP", "ELOOP", "ENAMETOOLONG"):
        remedy = "A plain read does not work here. Check the path, or ignore this row."
        return Trouble("unknown", f"{unread}.", remedy)
    return _broken(point, "dead", f"{unread} ({read.error}).")


def _warnings(point: MountPoint, read: TimedRead, limits: Mounts) -> Iterator[Trouble]:
    path = shlex.quote(point.subject)
    if read.slowest_ms > limits.slow * 1000:
        yield Trouble(
            "slow",
            f"It took {milliseconds(read.slowest_ms)} to answer one request.",
            "Look at the load on its server or disk, and at the link to it. Reading one file"
            " takes several requests.",
        )
    if point.read_only:
        if point.should_be_writable:
            yield Trouble(
                "read-only",
                "It is read-only, and should be writable.",
                "The kernel does this after an error. Read its log and check the file system"
                " before you make it writable again.",
                f"diskutil verifyVolume {path}"
                if on_mac()
                else f"sudo dmesg --level=err,warn | tail\nsudo mount -o remount,rw {path}",
            )
    elif read.space and read.space.percent >= limits.full:
        yield Trouble(
            "full",
            f"It is {read.space.percent:.0f}% full, with {size(read.space.available)} free.",
            "Free some space. This lists the largest folders.",
            f"sudo du -xh -d 2 {path} | sort -h | tail",
        )
    elif read.inodes and read.inodes.percent >= limits.full:
        yield Trouble(
            "full",
            f"It holds too many files: {read.inodes.percent:.0f}% of its inodes are used.",
            "Remove some files. This lists the folders that hold the most.",
            f"sudo find {path} -xdev | cut -d/ -f1-5 | uniq -c | sort -n | tail"
            if on_mac()
            else f"sudo du -x --inodes --max-depth=2 {path} | sort -n | tail",
        )


def _healthy(point: MountPoint, read: TimedRead) -> Trouble:
    really = "Its canary file can be read." if point.canary else "It answers."
    if point.read_only:
        really += " It is read-only on purpose."
    elif read.space:
        really += f" It is {read.space.percent:.0f}% full."
    return Trouble("ok", really)
