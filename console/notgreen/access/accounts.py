"""Whose notgreen this is. Under sudo, files and programs still belong to the calling user."""

import os
import pwd
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from notgreen.readings.account import Account


def account(uid: int, gid: int | None = None) -> Account:
    try:
        entry = pwd.getpwuid(uid)
    except KeyError:  # a container's user
        return Account(str(uid), uid, uid if gid is None else gid, Path("/"))
    return Account(entry.pw_name, uid, entry.pw_gid, Path(entry.pw_dir))


def account_named(name: str) -> Account | None:
    """By name or number, as a unit's `User=` has it."""
    try:
        return account(int(name) if name.isdecimal() else pwd.getpwnam(name).pw_uid)
    except KeyError:
        return None


def calling_user() -> Account:
    sudo_uid = os.environ.get("SUDO_UID", "")
    if os.geteuid() == 0 and sudo_uid.isdecimal() and int(sudo_uid) != 0:
        return account(int(sudo_uid))
    user = account(os.geteuid(), os.getegid())
    return Account(user.name, user.uid, user.gid, Path(os.environ.get("HOME") or user.home))


def is_login_home(home: Path, user: Account) -> bool:
    """False where HOME points elsewhere."""
    return os.path.normpath(home) == os.path.normpath(account(user.uid).home)


def owner_of(path: Path) -> Account:
    status = path.stat()
    return account(status.st_uid, status.st_gid)


def is_stand_in_for(user: Account) -> bool:
    """Whether we are root, working on another user's things."""
    return os.geteuid() == 0 and user.uid != 0


def groups_of(user: Account) -> list[int]:
    return os.getgrouplist(user.name, user.gid)


@contextmanager
def acting_as(user: Account) -> Iterator[None]:
    """Files made in the block are `user`'s. It holds for every thread, and imports may fail."""
    if not is_stand_in_for(user):
        yield
        return
    groups, gid = os.getgroups(), os.getegid()
    os.setgroups(groups_of(user))
    os.setegid(user.gid)
    os.seteuid(user.uid)
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(gid)
        os.setgroups(groups)


def make_private_dir(path: Path, user: Account) -> Path:
    """Create a folder of ours, and any missing parent, as `user`'s."""
    if not path.is_dir():
        make_private_dir(path.parent, user)
        path.mkdir(mode=0o700, exist_ok=True)
        if is_stand_in_for(user):
            os.chown(path, user.uid, user.gid, follow_symlinks=False)
    return path


def open_private(path: Path, flags: int, user: Account) -> int:
    """Open a file of ours, creating it and its folder as `user`'s alone."""
    make_private_dir(path.parent, user)
    descriptor = os.open(path, flags | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600)
    if is_stand_in_for(user) and os.fstat(descriptor).st_nlink == 1:
        os.fchown(descriptor, user.uid, user.gid)
    return descriptor


def runtime_dir(user: Account) -> Path | None:
    """A folder for a user's locks that every launch finds, whatever its environment."""
    parent = "/tmp" if os.access("/tmp", os.W_OK) else os.environ.get("TMPDIR", "/var/tmp")
    try:
        folder = make_private_dir(Path(user.scratch or parent, f"notgreen-{user.uid}"), user)
        status = folder.lstat()
    except OSError:
        return None
    return folder if stat.S_ISDIR(status.st_mode) and status.st_uid == user.uid else None
