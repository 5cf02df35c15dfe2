"""Reads fstab as util-linux does."""

import os
from pathlib import Path

from msgspec import Struct

from notgreen.access import files
from notgreen.access.mount_table import unescape
from notgreen.model.errors import Unreadable
from notgreen.readings.scope import Scope

SYSTEM_FSTAB = Path("/etc/fstab")
_MAX_BYTES = 4_000_000


class FstabEntry(Struct, frozen=True):
    file: Path
    device: str
    path: str
    type: str
    options: tuple[str, ...]

    @property
    def read_only(self) -> bool:
        return self._last_of("ro", "rw") == "ro"

    @property
    def noauto(self) -> bool:
        return self._last_of("auto", "noauto") == "noauto"

    @property
    def bind(self) -> bool:
        return bool(self._last_of("bind", "rbind"))

    @property
    def for_users(self) -> bool:
        return self._last_of("user", "users", "nouser").startswith("user")

    def _last_of(self, *rivals: str) -> str:
        return next((option for option in reversed(self.options) if option in rivals), "")


def fstab_path(scope: Scope) -> Path:
    if written := scope.config.mounts.fstab:
        return scope.configured(written)
    return Path(os.environ.get("LIBMOUNT_FSTAB") or SYSTEM_FSTAB)


def read_fstab(file: Path) -> tuple[list[FstabEntry], list[int]]:
    """Its entries, and the numbers of the lines that `mount` cannot parse."""
    raw = b"" if file == Path(os.devnull) else files.read_bytes(file, _MAX_BYTES)
    if raw is None and file != SYSTEM_FSTAB:
        raise Unreadable(f"{file}: no such file")
    entries, bad_lines = [], []
    for number, line in enumerate((raw or b"").removeprefix(b"\xef\xbb\xbf").split(b"\n"), 1):
        fields = [unescape(os.fsdecode(field)) for field in line.split()]
        if not fields or fields[0].startswith("#"):
            continue
        counters = all(field.lstrip("-").isdecimal() for field in fields[4:6])
        if len(fields) < 3 or not counters or "\0" in fields[1]:
            bad_lines.append(number)
        elif fields[1].startswith("/") and fields[2] not in ("swap", "ignore"):
            device, path, kind, options, *_ = *fields, "defaults"
            entries.append(FstabEntry(file, device, path, kind, tuple(options.split(","))))
    return entries, bad_lines
