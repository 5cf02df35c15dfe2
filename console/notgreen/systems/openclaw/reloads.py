"""What OpenClaw recorded of its config: its starts, the edits that it saw, what it made of them."""

import re
from contextlib import suppress
from typing import Any

import psutil
from msgspec import Struct

from notgreen.access import files, tracking
from notgreen.access.env_files import read_dotenv
from notgreen.access.processes import alive
from notgreen.access.shapes import dig
from notgreen.access.sqlite import Database, database
from notgreen.model.errors import Unreadable
from notgreen.readings.scope import Scope
from notgreen.readings.setup import Rejection
from notgreen.systems.openclaw.install import Install
from notgreen.systems.openclaw.log import read_log
from notgreen.systems.openclaw.program import serves
from notgreen.text.redaction import secrets_in
from notgreen.toolkit.jobs.schedules import parse_time
from notgreen.toolkit.owners_program import listener
from notgreen.toolkit.setup.config_files import OnDisk, line_of
from notgreen.toolkit.setup.signs import Sign, Signs, signs_in, with_remembered

_HINTS = ("config ", "listening", "ready (", "plugin", "failed to start server", " hook")
_LOGGED = {
    "listening": r"(?:http server listening|ready) \((?:\d+ plugins?:? ?(?P<text>[^;)]*))?",
    "rejected": r"config reload skipped \(invalid config\): (?P<text>.*)",
    "changed": r"config change detected; evaluating reload \((?P<text>.*)\)",
    "reload-off": r"config reload disabled",
    "reloaded": r"config (?:hot reload|change) applied \((?P<text>.*)\)",
    "reload-failed": r"config (?:hot reload|reload|restart) failed\W*(?P<text>.*)",
    "restart-due": r"config change requires gateway restart \((?P<text>[^)]*)\)",
    "restart-withheld": r"config reload requires .*hot mode ignoring \((?P<text>.*)\)",
    "plugin-failed": r"\[plugins\] (?P<name>\S+) failed [\w ]+ from .*?: (?P<text>.*)",
    "plugin-missing": r".*plugin not found: (?P<name>\S+)",
    "server-failed": r'[\w: -]*failed to start server "(?P<name>[^"]+)" \(.*?\): (?P<text>.*)',
    "hook-failed": r"Failed to load hook (?P<name>\S+): (?P<text>.*)",
    "hooks-loaded": r"loaded \d+ internal hook handler",
}
_EDITS_READ = 200


class Edit(Struct):
    """Recorded from 2026.8 on, with the file's SHA-256 before and after."""

    at: float
    before: str
    after: str
    keys: list[str]
    issues: str
    """Empty for a valid one."""


class Boot(Struct):
    at: float
    pid: object
    ended: bool
    failure: str


class Record(Struct, kw_only=True):
    signs: Signs
    edits: list[Edit] = []
    boots: list[Boot] = []
    """The latest, oldest first."""
    valid_digest: str = ""
    """Of the last file that any OpenClaw process read and found valid, whether or not it ran."""
    missing_plugins: list[str] = []
    running: bool = False
    process: psutil.Process | None = None

    @property
    def began(self) -> float:
        """When a gateway last started and came up; 0 if that cannot be told."""
        up = [boot.at for boot in self.boots if not boot.failure]
        if not up and self.process:
            with suppress(psutil.Error):
                return self.process.create_time()
        listening = self.signs.last("listening")
        return up[-1] if up else listening.at - 60 if listening else 0.0


def read_record(scope: Scope, install: Install) -> Record:
    """Neither the log nor the database is watched: both change at every turn."""
    secrets = secrets_in(install.settings) | secrets_in(read_dotenv(install.state_dir / ".env"))
    with tracking.unwatched():
        entries = read_log(scope, install, containing=_HINTS)
        # The command line copies old errors into the log, under a name of its own.
        own = (each for each in entries if each.subsystem != "openclaw")
        signs = with_remembered(scope, str(install.state_dir), signs_in(own, _LOGGED, secrets))
        record = Record(signs=signs)
        if files.exists(install.database):
            with suppress(Unreadable), database(install.database) as state:  # Jobs reports it
                _add_stored(record, state, scope.now or float("inf"))
        record.valid_digest = record.valid_digest or _valid_digest_in_file(install)
    if scope.live and (holder := listener(install.port)) and serves(holder, install.state_dir):
        record.process = holder
    elif scope.live and record.boots and not record.boots[-1].ended:
        process = alive(record.boots[-1].pid)
        record.process = process if process and serves(process, install.state_dir) else None
    out_of_sight = scope.foreign or not scope.live
    is_open = bool(record.boots) and not record.boots[-1].ended
    record.running = bool(record.process) or (out_of_sight and is_open)
    return record


def _add_stored(record: Record, state: Database, until: float) -> None:
    tables = state.tables()
    if "gateway_boot_lifecycle" in tables:
        record.boots = [
            Boot(
                at / 1000, pid, bool(ended), str(reason or "failed") * (outcome == "startup_failed")
            )
            for at, pid, ended, outcome, reason in state.rows(
                "SELECT started_at_ms, pid, completed_at_ms, outcome, reason"
                " FROM gateway_boot_lifecycle WHERE started_at_ms <= ?"
                " ORDER BY started_at_ms DESC LIMIT 50",
                [until * 1000],
            )[::-1]
        ]
    if "diagnostic_events" in tables:
        rows = state.rows(
            "SELECT payload_json FROM diagnostic_events WHERE scope = 'config-audit'"
            " AND created_at <= ? ORDER BY created_at DESC LIMIT ?",
            [until * 1000, _EDITS_READ],
        )
        record.edits = [edit for row in rows[::-1] if (edit := _edit(_parsed(row[0])))]
    if "config_health_entries" in tables:
        query = "SELECT last_known_good_json FROM config_health_entries ORDER BY updated_at_ms DESC"
        record.valid_digest = str(dig(_parsed(state.value(query)), "hash") or "")
    if "migration_runs" in tables:
        prefix = "deferred-plugin-migration:"
        pending = state.rows("SELECT id, report_json FROM migration_runs WHERE status = 'pending'")
        record.missing_plugins = [
            str(name).removeprefix(prefix)
            for name, report in pending
            if str(name).startswith(prefix) and "missing" in str(report)
        ]


def _edit(event: Any) -> Edit | None:
    at, after = parse_time(dig(event, "ts")), dig(event, "nextHash")
    if not at or not after or event.get("result") in ("failed", "rejected"):
        return None
    issues = "\n".join(map(str, event.get("issues") or ["invalid"]))
    keys = [str(key) for key in event.get("changedPaths") or ()]
    before = str(event.get("previousHash") or "")
    return Edit(at, before, str(after), keys, issues * (event.get("valid") is False))


def _valid_digest_in_file(install: Install) -> str:
    """Before the database held it."""
    with suppress(Unreadable):
        entries = dig(files.read_json(install.state_dir / "logs/config-health.json"), "entries")
        for path, entry in entries.items() if isinstance(entries, dict) else ():
            if path.endswith(f"/{install.config_path.name}"):
                return str(dig(entry, "lastKnownGood", "hash") or "")
    return ""


def _parsed(text: object) -> Any:
    with suppress(Unreadable):
        return files.parse_json(text, "")
    return None


def last_rejection(record: Record) -> Sign | None:
    """Unless a gateway has started, or has taken an edit, since then."""
    rejections = [Sign(edit.at, "", text=edit.issues) for edit in record.edits if edit.issues]
    rejections += record.signs.of("rejected")
    rejections += [
        Sign(boot.at, "", text=boot.failure.partition("\n")[2].partition('\nRun "')[0])
        for boot in record.boots
        if boot.failure.startswith("Invalid config")
    ]
    # A start that is under way may be about to fail as the last one did.
    accepted = [boot.at for boot in record.boots if boot.ended and not boot.failure]
    accepted += [sign.at for sign in record.signs.of("listening", "changed")]
    accepted += [edit.at for edit in record.edits if not edit.issues]
    latest = max(rejections, default=None)
    return latest if latest and latest.at > max(accepted, default=0.0) else None


def rejection_from(issues: str, file: OnDisk) -> Rejection:
    """Names the first of OpenClaw's complaints, each of which is "path: message"."""
    issues = re.sub(r"(?m)^(?:- |\S+:\d+ — )", "", issues.strip())
    path, _, message = issues.partition(": ")
    keys = re.findall(r"[^.\[\]]+", path) if re.fullmatch(r"[^\s<]+", path) else []
    if unknown := re.match(r'Unrecognized keys?: "([^"]+)"', message):
        keys.append(unknown[1])
    error = "; ".join(issues.splitlines()[:5]).removeprefix(": ")
    return Rejection(key=".".join(keys), line=line_of(file.text, keys), error=error)


def standing_rejection(
    record: Record, file: OnDisk, settings: dict[str, Any], since: float
) -> Rejection | None:
    """`since` is when the present config was written. An unknown key outlasts other edits."""
    sign = last_rejection(record)
    if sign is None:
        return None
    rejection = rejection_from(sign.text, file)
    if sign.at >= since:
        return rejection
    still_there = "Unrecognized key" in sign.text.partition("\n")[0] and rejection.key
    if still_there and record.valid_digest != file.digest:
        return rejection if dig(settings, *rejection.key.split(".")) is not None else None
    return None


def written_at(record: Record, file: OnDisk, included_at: float) -> float:
    """By OpenClaw's own record if it has one, since a copy or a `touch` moves a file's time."""
    times = [file.changed_at or float("inf")]
    if record.edits and record.edits[-1].after == file.digest:
        times.append(record.edits[-1].at)
    return max(min(times), included_at)
