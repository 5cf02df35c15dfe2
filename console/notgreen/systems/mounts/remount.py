"""The `remount` fix: detach lazily and mount again."""

import os
import shlex
from contextlib import suppress
from pathlib import Path

from notgreen.access import commands
from notgreen.access.accounts import account
from notgreen.model.errors import Unreadable
from notgreen.model.fixes import Fix, FixFailed, Options, Preview, Refused, Result, Work, judged
from notgreen.model.platform import on_mac
from notgreen.readings.scope import Account, Scope
from notgreen.systems.mounts.fstab import SYSTEM_FSTAB
from notgreen.systems.mounts.hosts import check_host
from notgreen.systems.mounts.table import current_table
from notgreen.systems.mounts.targets import Target, target_at

_DETACH_SECONDS = 15
_MOUNT_SECONDS = 60
# `mount` does not pass our PATH on to its helpers.
_HELPER_PATH = {"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}
_NEED_A_HELPER = ("fuse", "nfs", "glusterfs", "davfs")


def remount_command(target: Target) -> str:
    """What root would type. Empty where we do not know how to mount it again."""
    if on_mac() or target.path == "/" or not (target.listed or target.automounter):
        return ""
    steps = [_detach_argv(target)] if target.entry else []
    return " && ".join(f"sudo {shlex.join(argv)}" for argv in (*steps, _mount_argv(target)))


def _detach_argv(target: Target, *flags: str) -> list[str]:
    # Resolving the path, or asking a helper, would touch the mount and hang with it.
    return ["umount", "--lazy", *flags, "--no-canonicalize", "--internal-only", target.path]


def _mount_argv(target: Target) -> list[str]:
    if target.automounter or not target.listed:
        return ["stat", "--file-system", f"{target.path}/"]  # any use has it mounted
    other = [] if target.listed.file == SYSTEM_FSTAB else ["--fstab", str(target.listed.file)]
    return ["mount", *other, "--target", target.listed.path]


class Remount(Fix):
    def __init__(self, scope: Scope, known: Target) -> None:
        self.scope = scope
        self.table = current_table()
        self.target = target_at(known.path, self.table, known.listed, known.wanted)

    def preview(self, options: Options) -> Preview:
        target = self.target
        self._require_rights()
        self._require_a_way_back()
        steps = [f"Mount it: {shlex.join(_mount_argv(target))}", "Read it again"]
        could_lose = []
        if target.entry:
            steps.insert(0, f"Detach it: {shlex.join(self._ways_to_detach()[0])}")
            could_lose = [
                "Writes that have not reached the server",
                "Files and folders that programs have open there. They must open them again",
            ]
        return Preview(
            target=target.path,
            steps=steps,
            lock=f"mount {target.path}",
            fingerprint=f"{target.entry and target.entry.id} {target.listed}",
            could_lose=could_lose,
        )

    def run(self, options: Options, work: Work) -> Result:
        target = self.target
        if target.entry:
            work.step(f"Detaching {target.path}")
            self._detach()
        work.step(f"Mounting {target.path}")
        if complaint := _complaint_of(_mount_argv(target), _MOUNT_SECONDS, self._mounter()):
            raise FixFailed(f"{target.path} is not mounted now: {complaint}")
        work.step("Reading it again")
        return judged(work, work.look(), f"{target.path} is mounted and answers.")

    def _require_rights(self) -> None:
        target, uid = self.target, os.geteuid()
        mountable = target.automounter or self._for_users()
        owner = target.fuse_owner
        shared = target.listed and "users" in target.listed.options
        detachable = not target.entry or (owner[0] == uid if owner else shared)
        if uid != 0 and not (mountable and detachable):
            raise Refused(f"Only root may mount {target.path}.", remount_command(target))

    def _require_a_way_back(self) -> None:
        """What is detached cannot be put back, so all that mounting needs is checked first."""
        target, command = self.target, remount_command(self.target)
        if helper := self._missing_helper():
            raise Refused(f"It could not be mounted again, because {helper} is not installed.")
        if not target.entry:
            return
        if inner := [entry.path for entry in self.table.entries if entry.parent == target.entry.id]:
            raise Refused(f"{inner[0]} is mounted inside it, and would be detached too.", command)
        host = check_host(target, self.scope.config.mounts.host_timeout)
        if host and host.answers is False:
            reason = f"It could not be mounted again, because {host.host} does not answer."
            raise Refused(reason, command)

    def _missing_helper(self) -> str:
        listed = self.target.listed
        if not listed or listed.type == "fuseblk" or not listed.type.startswith(_NEED_A_HELPER):
            return ""
        kind, _, program = listed.type.partition(".")
        if commands.which(f"mount.{listed.type}", _HELPER_PATH):
            return ""
        needed = (f"mount.{kind}", program)
        return next(
            (name for name in needed if name and not commands.which(name, _HELPER_PATH)), ""
        )

    def _for_users(self) -> bool:
        listed = self.target.listed
        return listed is not None and listed.for_users and listed.file == SYSTEM_FSTAB

    def _mounter(self) -> Account | None:
        """A user's FUSE mount needs their keys, and one made by root would be closed to them."""
        if not (self.target.fuse and self._for_users()):
            return None
        owner = self.target.fuse_owner
        return account(*owner) if owner else self.scope.user

    def _ways_to_detach(self) -> list[list[str]]:
        target = self.target
        if os.geteuid() == 0:
            # Force ends a FUSE connection, which frees every program that is blocked on it.
            forced = [_detach_argv(target, "--force")] if target.fuse else []
            return [*forced, _detach_argv(target)]
        if target.fuse:
            return [[program, "-uz", target.path] for program in ("fusermount3", "fusermount")]
        return [["umount", "--lazy", target.path]]

    def _detach(self) -> None:
        entry = self.target.entry
        assert entry
        if self.target.fuse and os.geteuid() != 0:
            with suppress(OSError):  # the owner's way to end the connection
                minor = entry.number.partition(":")[2]
                Path(f"/sys/fs/fuse/connections/{minor}/abort").write_text("1")
        complaints = []
        for argv in self._ways_to_detach():
            complaints.append(_complaint_of(argv, _DETACH_SECONDS))
            if current_table().at(entry.path) != entry:
                return
        raise FixFailed(f"{entry.path} is still mounted: {complaints[0] or 'nothing was detached'}")


def _complaint_of(argv: list[str], timeout: float, user: Account | None = None) -> str:
    try:
        finished = commands.run(argv, timeout=timeout, user=user)
    except Unreadable as error:
        return str(error)
    return finished.complaint if finished.status else ""
