"""Runs programs: as argument lists, as their owner, and within a time."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

from msgspec import Struct

from notgreen.access.accounts import groups_of, is_stand_in_for
from notgreen.model.errors import Unreadable
from notgreen.model.fixes import Refused
from notgreen.model.platform import on_mac
from notgreen.readings.scope import Account
from notgreen.text.wording import one_line, size

MAX_OUTPUT_BYTES = 64_000_000
_LOOK_SECONDS = 0.1

# Where per-user installs put programs. sudo, systemd and a bare SSH command drop these from PATH.
_USER_BINS = (
    ".local/bin",
    ".npm-global/bin",
    ".bun/bin",
    ".local/share/pnpm",
    ".volta/bin",
    ".nvm/versions/node/*/bin",
    "bin",
)
_HOMEBREW_BINS = ("/opt/homebrew/bin", "/usr/local/bin")


class Finished(Struct):
    status: int
    stdout: str
    stderr: str

    @property
    def complaint(self) -> str:
        """The last thing that it said, for an error message."""
        lines = (self.stderr.strip() or self.stdout.strip()).splitlines()
        return one_line(" ".join(lines[-3:])) or f"exit status {self.status}"


def environment(user: Account, without: Iterable[str] = ()) -> dict[str, str]:
    """Our environment as `user` would have it, less the variables with these prefixes."""
    dropped = ("SUDO_", *without)
    env = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    if is_stand_in_for(user):
        env = {name: value for name, value in env.items() if not name.startswith(("XDG_", "DBUS_"))}
        env |= {"HOME": str(user.home), "USER": user.name, "LOGNAME": user.name}
    if not on_mac():
        env.setdefault("XDG_RUNTIME_DIR", f"/run/user/{user.uid}")
    if user.uid == os.geteuid() or is_stand_in_for(user):
        home = Path(env.get("HOME", user.home))
        bins = [str(path) for name in _USER_BINS for path in sorted(home.glob(name), reverse=True)]
        bins += _HOMEBREW_BINS if on_mac() else ()
        env["PATH"] = os.pathsep.join([env.get("PATH", os.defpath), *bins])
    return env


def which(program: str, env: Mapping[str, str]) -> str | None:
    return shutil.which(program, path=env.get("PATH"))


def require_rights_of(owner: Account, command: str = "") -> None:
    """Refuse a fix that could only run as somebody else."""
    if os.geteuid() not in (0, owner.uid):
        sudo = command and f"sudo -u {owner.name} {command}"
        raise Refused(f"this belongs to {owner.name}: run the fix as that user", sudo)


def as_user(user: Account | None) -> dict[str, Any]:
    """The arguments that make `subprocess.Popen` start a program as `user`."""
    if user and is_stand_in_for(user):
        return {"user": user.uid, "group": user.gid, "extra_groups": groups_of(user)}
    return {}


def run(
    argv: Sequence[str],
    *,
    timeout: float,
    user: Account | None = None,
    env: Mapping[str, str] | None = None,
    stdin: str = "",
    cwd: Path | str = "/",
) -> Finished:
    """Raises `Unreadable` if it cannot start or does not end in time."""
    if env is None and user:
        env = environment(user)
    # Files rather than pipes: a daemon that the program starts would hold a pipe open for ever.
    with _in_memory() as given, _in_memory() as out, _in_memory() as err:
        given.write(stdin.encode())
        given.seek(0)
        try:
            process = subprocess.Popen(
                argv, stdin=given, stdout=out, stderr=err, env=env, cwd=cwd, **as_user(user)
            )
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or str(error)
            raise Unreadable(f"cannot run {argv[0]}: {cause.lower()}") from None
        deadline = time.monotonic() + timeout
        while True:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(min(_LOOK_SECONDS, deadline - time.monotonic()))
            if max(os.fstat(file.fileno()).st_size for file in (out, err)) > MAX_OUTPUT_BYTES:
                fault = f"{argv[0]}: output over the limit of {size(MAX_OUTPUT_BYTES)}"
            elif process.returncode is not None:
                return Finished(process.returncode, _output(out), _output(err))
            elif time.monotonic() >= deadline:
                fault = f"{argv[0]} did not finish in {timeout:g}s"
            else:
                continue
            if process.returncode is None:
                _kill_without_waiting(process.pid)
            raise Unreadable(fault)


def _in_memory() -> IO[bytes]:
    """A file that needs no disk, so that a full one can still be reported and freed."""
    if not hasattr(os, "memfd_create"):  # macOS
        return tempfile.TemporaryFile()
    return open(os.memfd_create("notgreen"), "w+b")


def _kill_without_waiting(pid: int) -> None:
    """A process that is stuck on a mount survives this, and waiting for it would never end."""
    import psutil

    with contextlib.suppress(psutil.Error, OSError):
        for doomed in [pid, *(child.pid for child in psutil.Process(pid).children(recursive=True))]:
            with contextlib.suppress(OSError):
                os.kill(doomed, signal.SIGKILL)


def _output(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode("utf-8", "replace")
