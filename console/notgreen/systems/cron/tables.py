"""Finds the crontabs, and tells why cron passes one over."""

import os
import pwd
import re
import shlex
import stat
import sys
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from notgreen.access import commands, files, tracking
from notgreen.model.errors import Unreadable
from notgreen.readings.jobs import Reason
from notgreen.readings.scope import Account
from notgreen.systems.cron.syntax import Dialect, Line, parse

_MAX_BYTES = 1_000_000
_SPOOLS = ("/var/spool/cron/crontabs", "/var/spool/cron/tabs", "/var/spool/cron")
_DAEMONS = ("/usr/sbin/crond", "/usr/sbin/cron")
_PLAIN_NAME = re.compile(r"[A-Za-z0-9_-]+")
_SET_ASIDE = re.compile(
    r"(?i)^[.#]|[~,]$|^readme|\.(dpkg-\w+|ucf-\w+|rpm\w+|pac(new|save)|swp|save"
    r"|bak|old|orig|off|disabled?|dist|example|sample)[\d._-]*$"
)
_NO_TABLE = re.compile(r"no crontab for|not allowed to")


class Table(Struct, kw_only=True):
    name: str
    """Its path, or "crontab" for a user's."""
    owner: str
    lines: list[Line]
    changed_at: float | None
    command: str
    """What shows it."""
    ignored: Reason | None = None


def installed_dialect() -> Dialect:
    """cronie goes by either name, so it is known by a complaint that only its daemon makes."""
    if sys.platform != "linux":
        return "other"
    for daemon in _DAEMONS:
        with suppress(OSError):
            if b"BAD FILE MODE" in Path(daemon).read_bytes():
                return "cronie"
    return "other" if os.path.exists(_DAEMONS[0]) else "debian"


def is_set_aside(path: Path) -> bool:
    """Named so that cron passes it over on purpose."""
    return bool(_SET_ASIDE.search(path.name))


def misnamed(path: Path) -> Reason | None:
    if _PLAIN_NAME.fullmatch(path.name):
        return None
    better = path.with_name(re.sub(r"[^A-Za-z0-9_-]", "-", path.stem))
    return Reason(
        f"cron ignores a name with {'a dot' if '.' in path.name else 'such characters'}",
        "Use only letters, digits, hyphens and underscores in its name.",
        shlex.join(["sudo", "mv", "-n", str(path), str(better)]),
    )


def system_table(path: Path, dialect: Dialect, any_mode: bool) -> Table | None:
    """`any_mode` is cronie's `-p`, with which it reads a file whoever may change it."""
    found = files.status(path)
    if found is None or stat.S_ISDIR(found.st_mode):
        return None
    lines = parse(_decoded(files.read_bytes(path, _MAX_BYTES) or b""), None, dialect)
    for line in lines:
        if line.written and not line.fault and home_of(line.user) is None:
            named = _PLAIN_NAME.fullmatch(line.user)
            line.fault = f"the unknown user {line.user}" if named else "no user column"
    table = Table(
        name=str(path),
        owner="root",
        lines=lines,
        changed_at=max(found.st_mtime, found.st_ctime),
        command=shlex.join(["cat", "-A", str(path)]),
    )
    if dialect == "debian":
        table.ignored = misnamed(path) or _insecure(path, found) or _refused(lines)
    elif dialect == "other":
        table.ignored = _insecure(path, found)
    elif not any_mode:
        table.ignored = _insecure(path, found) or _not_plain(path, found)
    return table


def user_table(user: Account, dialect: Dialect) -> Table | None:
    """Through `crontab`, since nobody but root may read the spool."""
    env = commands.environment(user) | {"LC_ALL": "C"}
    program = commands.which("crontab", env)
    if program is None:
        return None
    changed_at = _last_change(user)
    listed = commands.run([program, "-l"], timeout=3, user=user, env=env)
    if listed.status and _NO_TABLE.search(listed.stderr):
        return None
    if listed.status:
        raise Unreadable(f"crontab -l: {listed.complaint}")
    lines = parse(listed.stdout, user.name, dialect)
    return Table(
        name="crontab",
        owner=user.name,
        lines=lines,
        changed_at=changed_at,
        command="crontab -l" if user.uid else "sudo crontab -l",
        ignored=_refused(lines) if dialect == "debian" else None,
    )


def _last_change(user: Account) -> float | None:
    """Where the file is closed to us, its folder's time says when any crontab last changed."""
    spool = Path(next(filter(os.path.isdir, _SPOOLS), _SPOOLS[0]))
    with suppress(OSError):
        tracking.watch(spool / user.name)
    with suppress(OSError):
        try:
            return (spool / user.name).stat().st_mtime
        except PermissionError:
            return spool.stat().st_mtime
    return None


def home_of(user: str) -> Path | None:
    try:
        return Path(pwd.getpwnam(user).pw_dir)
    except (KeyError, ValueError):
        return None


def _decoded(raw: bytes) -> str:
    """With its byte order mark, which cron does not pass over."""
    return raw.decode("utf-8", "replace")


def _insecure(path: Path, found: os.stat_result) -> Reason | None:
    remedy = "cron reads only files that root owns, and that nobody else may write."
    if found.st_uid or path.lstat().st_uid:
        snippet = shlex.join(
            ["sudo", "chown", "-h" if not found.st_uid else "--", "root", str(path)]
        )
        return Reason("cron ignores a file that root does not own", remedy, snippet)
    if found.st_mode & 0o022:
        snippet = shlex.join(["sudo", "chmod", "go-w", str(path)])
        return Reason("cron ignores a file that others may write", remedy, snippet)
    return None


def _not_plain(path: Path, found: os.stat_result) -> Reason | None:
    mode = stat.S_IMODE(found.st_mode)
    if mode & stat.S_IRUSR and not mode & ~0o644:
        return None
    return Reason(
        f"cron ignores a file with mode {mode:o}",
        "cronie reads only crontabs that nobody may execute, and that only root may write.",
        shlex.join(["sudo", "chmod", "644", str(path)]),
    )


def _refused(lines: list[Line]) -> Reason | None:
    bad = next((line for line in lines if line.fault), None)
    if bad is None:
        return None
    remedy = "One bad line stops every job in the file. Correct that line."
    return Reason(f"cron ignores the file: line {bad.number} has {bad.fault}", remedy)


def packaged_files() -> set[str]:
    """The cron files that came with a package."""
    with suppress(OSError):
        listed = Path("/var/lib/dpkg/status").read_bytes()
        return set(map(os.fsdecode, re.findall(rb"\n (/etc/cron\.\S+) ", listed)))
    return set()
