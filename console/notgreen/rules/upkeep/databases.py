"""A database that is damaged, or whose write-ahead log is never emptied."""

import shlex
from collections.abc import Sequence

from msgspec.structs import replace

from notgreen.config.upkeep import Upkeep
from notgreen.model.evidence import Evidence, Lines
from notgreen.model.findings import Finding
from notgreen.readings.base import Reading
from notgreen.readings.sessions import UnopenedStore
from notgreen.readings.upkeep import DatabaseFile
from notgreen.text.redaction import Redactor
from notgreen.text.wording import size

_CHECKED = {
    "busy": "It was being written to, so only its size was checked",
    "briefly": "A quick look found no damage",
    "fully": "The full check found no damage",
}


def judge_database(file: DatabaseFile, limits: Upkeep) -> Finding:
    largest = max(file.bytes * limits.swelling_ratio, limits.swelling_min_mb * 1e6)
    swelling = file.wal_bytes > largest
    if file.damage:
        return _damaged(file, ["swelling"] * swelling)
    evidence = _evidence(file)
    really = f"{_CHECKED[file.checked]} ({size(file.bytes)})."
    if swelling:
        really = (
            f"Its write-ahead log has grown to {size(file.wal_bytes)}, "
            f"for a database of {size(file.bytes)}."
        )
        evidence.remedy = (
            "Usually a process has kept a read open, so the log cannot be emptied. Close other "
            "programs that have the database open, then restart its own program. Never delete "
            "the -wal file: it holds the newest data."
        )
        evidence.snippet = shlex.join(["fuser", "-v", file.path])
        evidence.command = shlex.join(["ls", "-lh", file.path, f"{file.path}-wal"])
    state = "swelling" if swelling else "ok"
    return file.finding(state, says="", really=really, facts=_facts(file), evidence=evidence)


def with_damaged_databases(
    findings: list[Finding], readings: Sequence[Reading], redactor: Redactor
) -> list[Finding]:
    """Any read may be the first to meet the damage. Every read that did points to one alarm."""
    unknown = [row for row in findings if row.verdict == "unknown"]
    stores = [each for each in readings if isinstance(each, UnopenedStore)]
    files = (each for each in readings if isinstance(each, DatabaseFile))
    changed: dict[str, Finding] = {}
    for file in files if unknown or stores else ():
        blind = [row for row in unknown if f"{file.path}: corrupt" in row.really]
        lost = {each.id for each in stores if file.path in map(str, each.paths)}
        unstored = [row for row in findings if row.id in lost and (blind or file.damage)]
        changed |= {row.id: replace(row, cause=file.id) for row in blind + unstored}
        if blind and not file.damage:
            met = blind[0].really.partition(": corrupt (")[2].rpartition(")")[0]
            changed[file.id] = redactor.clean(_damaged(replace(file, damage=[met]), []))
    return [changed.get(row.id, row) for row in findings] if changed else findings


def _damaged(file: DatabaseFile, also: list[str]) -> Finding:
    evidence = _evidence(file)
    evidence.blocks = [Lines("What SQLite found", file.damage)]
    evidence.remedy = file.rebuild or (
        "Stop its program, and copy the file with its -wal and -shm files. Then restore a backup, "
        "or save what can still be read into a new file with the command below."
    )
    if not file.rebuild:
        old, new = shlex.quote(file.path), shlex.quote(f"{file.path}.recovered")
        evidence.snippet = f"sqlite3 {old} .recover | sqlite3 {new}"
    return file.finding(
        "damaged",
        says="nothing",
        really="The database is corrupt, so its program cannot read all that it holds.",
        also=also,
        quote=file.damage[0],
        facts=_facts(file),
        evidence=evidence,
    )


def _facts(file: DatabaseFile) -> dict[str, object]:
    return {
        "path": file.path,
        "bytes": file.bytes,
        "wal_bytes": file.wal_bytes,
        "checked": file.checked,
    }


def _evidence(file: DatabaseFile) -> Evidence:
    command = shlex.join(["sqlite3", "-readonly", file.path, "PRAGMA integrity_check"])
    return Evidence(really_from=file.path, command=command)
