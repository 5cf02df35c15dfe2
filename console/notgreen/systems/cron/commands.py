"""Why a crontab's command cannot do what was meant."""

import os
import re
import shlex
from contextlib import suppress
from pathlib import Path, PurePosixPath

from notgreen.access.mount_table import MountEntry
from notgreen.readings.jobs import Reason
from notgreen.toolkit.systemd.client import Command
from notgreen.toolkit.systemd.paths import Need, OnRemoteMount, exists, first_missing, scripts_of

_PERCENT = re.compile(r"(?<!\\)%")
_READS_INPUT = re.compile(
    r"(\S*/)?(mailx?|sendmail|mutt|cat|tee|wall|write|logger|(ba)?sh|mysql|psql|sqlite3|bc)( |$)"
)
_SHELLS_OWN = frozenset(
    "test [ [[ if for while until case command type which hash source . export eval set unset"  # noqa: SIM905
    " exec trap umask ulimit time : true false echo printf exit read wait ! { alias".split()
)
_EXPANDED = re.compile(r"[$*?`~(){}<>&\\\[]")
_DEFAULT_PATH = "/usr/bin:/bin"


def as_run(command: str) -> str:
    """What the shell gets: the rest, from the first bare %, is its input."""
    return _PERCENT.split(command)[0].replace("\\%", "%")


def mangled(command: str) -> Reason | None:
    run = as_run(command)
    if re.search(r"(^|\s)#[^'\"]*$", run):
        return None  # whatever is cut or added is in a comment
    if _PERCENT.search(command) and not _takes_input(run):
        remedy = "cron ends a command at the first % that has no backslash. Write each as \\%."
        return Reason("cron cuts its command at a %", remedy, _PERCENT.sub(r"\\%", command))
    if run.endswith("\r"):
        remedy = "cron takes the line ending for part of the command. Save it with Unix endings."
        return Reason("its line has a Windows line ending", remedy)
    return None


def _takes_input(run: str) -> bool:
    try:
        last = shlex.split(run)[-1]
    except (ValueError, IndexError):
        return False
    open_ended = run.count("(") > run.count(")") or run.count("`") % 2 or last.startswith("+")
    return bool(_READS_INPUT.match(run)) and not open_ended


def unrunnable(
    command: str, settings: dict[str, str], home: Path, mounts: list[MountEntry]
) -> Reason | None:
    """Only the first program is looked at, after any `cd`: a later one may be guarded or made."""
    base = settings.get("HOME", str(home))
    expanded = re.sub(
        r"(?<![^\s=])~(?=/|\s|$)|\$HOME\b|\$\{HOME\}", lambda _: base, as_run(command)
    )
    with suppress(ValueError, IndexError, OnRemoteMount):
        for part in re.split(r"&&|;", expanded):
            words = shlex.split(re.split(r"\d?[|<>]", part)[0], comments=True)
            while re.match(r"\w+=", words[0]) and not words[0].startswith("PATH="):
                words.pop(0)
            if words[0] != "cd":
                search = settings.get("PATH")
                return None if "||" in part else _missing(words, base, search, mounts)
            if _EXPANDED.search(words[1]) or words[1].startswith("-") or "||" in part:
                break
            base = str(PurePosixPath(base, words[1]))
            if not exists(base, mounts):
                return Reason(f"{base} is missing", "Put the folder back, or correct the line.")
    return None


def _missing(
    words: list[str], base: str, search: str | None, mounts: list[MountEntry]
) -> Reason | None:
    program = words[0]
    if program in _SHELLS_OWN or _EXPANDED.search(program) or "=" in program:
        return None
    if "/" in program:
        places = [str(PurePosixPath(base, program))]
    else:
        # `cron -P` passes its own PATH on, so the usual folders are given the benefit.
        folders = search or f"{_DEFAULT_PATH}:/usr/sbin:/sbin{_inherited()}"
        places = [str(PurePosixPath(base, folder, program)) for folder in folders.split(":")]
    wanted = [Need("program", tuple(places))]
    wanted += scripts_of(Command(program, words, False, 0), base)
    missing = first_missing(wanted, mounts)
    if missing and missing.role == "program" and missing.path == places[0] and "/" not in program:
        remedy = f"cron's PATH is {search or _DEFAULT_PATH}. Give the full path, or set PATH=."
        return Reason(f"{program} is not on cron's PATH", remedy)
    if missing:
        return missing_reason(missing.path, missing.role)
    with suppress(OSError):
        if "/" in program and not os.stat(places[0]).st_mode & 0o111:
            snippet = shlex.join(["chmod", "+x", places[0]])
            return Reason(f"{places[0]} is not executable", "Make it executable.", snippet)
    return None


def missing_reason(path: str, role: str) -> Reason:
    if path.endswith("\r"):
        return Reason("its script has Windows line endings", "Save it with Unix line endings.")
    remedy = f"Put the {role} back, or remove the job. cron logs a start even though it fails."
    return Reason(f"{path} is missing", remedy)


def _inherited() -> str:
    """Ubuntu's cron runs with -P, and takes its PATH from this file."""
    with suppress(OSError):
        if found := re.search(r"(?m)^PATH=\"?([^\"\n]+)", Path("/etc/environment").read_text()):
            return f":{found[1]}"
    return ""
