"""Asks launchd about one job. Apple promises no format, so one that we do not know is an error."""

import os
import re
import shlex
import signal
import time
from contextlib import suppress

from msgspec import Struct

from notgreen.access import commands
from notgreen.model.errors import Unreadable

SYSTEM_DOMAIN = "system"
_ANSWER_SECONDS = 8.0
_CHANGE_SECONDS = 90.0
_NO_SUCH_JOB, _NO_SUCH_DOMAIN = (3, 113), (112, 125)
_FIELD = re.compile(r"(?m)^\t(\w[^=\n]*) = (.*)$")
"""One tab in: the blocks below repeat the same names."""
_ARGUMENTS = re.compile(r"(?ms)^\targuments = \{\n(.*?)^\t\}$")
_SWITCH = re.compile(r'"([^"]+)" => (\w+)')
_WITHOUT_A_PROCESS = ("not running", "waiting", "spawn scheduled", "spawning", "xpcproxy")


class Status(Struct, kw_only=True):
    """What `launchctl print` says of a loaded job."""

    state: str
    pid: int | None
    runs: int
    """Starts since it was loaded, whoever asked for them."""
    code: int | None
    """How its last run ended. Negative for a signal, and None if none has ended."""
    spawn_failed: bool
    arguments: list[str]
    interval: int | None
    session: str
    """Changes with each login, which loads the job again."""

    @property
    def exit(self) -> str:
        if self.spawn_failed:
            return "launchd could not start its program"
        if self.code is None or self.code >= 0:
            return "" if self.code is None else f"exit status {self.code}"
        with suppress(ValueError):
            return f"killed by {signal.Signals(-self.code).name}"
        return f"killed by signal {-self.code}"

    @property
    def ended_badly(self) -> bool:
        """SIGTERM is how launchd itself stops a job."""
        return self.spawn_failed or self.code not in (None, 0, -signal.SIGTERM)


def parse_status(target: str, printed: str) -> Status:
    def unknown(what: str) -> Unreadable:
        return Unreadable(f"launchctl print {target}: unknown format: {what}")

    fields = dict(reversed(_FIELD.findall(printed)))

    def number(name: str, pattern: str) -> int | None:
        if fields.get(name, "(never exited)") == "(never exited)":
            return None
        if not (found := re.fullmatch(pattern, fields[name])):
            raise unknown(f"{name} = {fields[name][:40]}")
        return int(found[1])

    pid, runs = number("pid", r"(\d{1,9})"), number("runs", r"(\d{1,12})")
    if "state" not in fields or runs is None:
        raise unknown("it gives no state, or no count of runs")
    if not pid and fields["state"] not in _WITHOUT_A_PROCESS:
        raise unknown(f"state = {fields['state'][:40]}, with no pid")
    killed_by = number("last terminating signal", r".*: (\d{1,3})")
    code = -killed_by if killed_by else number("last exit code", r"(\d{1,9})(?::.*)?")
    spawn_failed = not pid and fields.get("job state") == "spawn failed"
    if runs and not pid and code is None and not spawn_failed and "last exit code" not in fields:
        raise unknown(fields.get("last exit reason", "it does not say how the last run ended")[:60])
    arguments = _ARGUMENTS.search(printed)
    return Status(
        state=fields["state"],
        pid=pid,
        runs=runs,
        code=code,
        spawn_failed=spawn_failed,
        arguments=[line[2:] for line in arguments[1].split("\n")[:-1]] if arguments else [],
        interval=number("run interval", r"(\d{1,12}) seconds"),
        session=fields.get("domain", ""),
    )


def status(target: str) -> Status | None:
    """Of `DOMAIN/LABEL`. None if it is not loaded."""
    printed = _ask("print", target)
    return None if printed is None else parse_status(target, printed)


def has_domain(domain: str) -> bool:
    """A user's `gui` domain exists only while they are logged in at the screen."""
    return _ask("print", domain) is not None


def switches(domain: str) -> dict[str, bool]:
    """By label, whether `launchctl disable` or `enable` has turned it off or on."""
    printed = _ask("print-disabled", domain)
    if printed is not None and "disabled services" not in printed:
        raise Unreadable(f"launchctl print-disabled {domain}: unknown format")
    own = _SWITCH.findall((printed or "").partition("}")[0])
    return {label: word in ("enabled", "false") for label, word in own}


def labels_by_pid() -> dict[int, str]:
    """The running jobs of our own session, with apps and those that have no plist."""
    rows = (line.split(None, 2) for line in (_ask("list") or "").splitlines())
    return {int(row[0]): row[2] for row in rows if len(row) == 3 and row[0].isdecimal()}


def change(*arguments: str) -> None:
    """A job is still loaded for a while after `bootout` returns, so that is waited for."""
    finished = commands.run([_program(), *arguments], timeout=_CHANGE_SECONDS)
    deadline = time.monotonic() + (0 if finished.status else _CHANGE_SECONDS)
    while arguments[0] == "bootout" and _ask("print", arguments[1]) is not None:
        if time.monotonic() >= deadline:
            why = finished.complaint if finished.status else "it is still loaded"
            raise Unreadable(f"launchctl bootout: {why}")
        time.sleep(0.25)
    if finished.status and arguments[0] != "bootout":
        raise Unreadable(f"launchctl {arguments[0]}: {finished.complaint}")


def shown(domain: str, *steps: list[str]) -> str:
    """The changes as a person would type them."""
    sudo = ["sudo"] * (domain == SYSTEM_DOMAIN)
    return " && ".join(shlex.join([*sudo, "launchctl", *step]) for step in steps)


def _ask(*arguments: str) -> str | None:
    finished = commands.run([_program(), *arguments], timeout=_ANSWER_SECONDS)
    if finished.status in (*_NO_SUCH_JOB, *_NO_SUCH_DOMAIN):
        return None
    if finished.status:
        raise Unreadable(f"launchctl {' '.join(arguments)}: {finished.complaint}")
    return finished.stdout


def _program() -> str:
    return commands.which("launchctl", os.environ) or "/bin/launchctl"
