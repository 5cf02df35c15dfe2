"""Reads a `[[journal]]`."""

import re
import stat
import time
from datetime import date
from math import ceil
from pathlib import Path

from notgreen.access import files
from notgreen.access.globbing import matching, split_glob
from notgreen.config.recall import DAY, Journal
from notgreen.model.errors import Unreadable
from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.recall import Coverage, JournalDays
from notgreen.readings.scope import Scope
from notgreen.systems.own_config.declared import SYSTEM, or_unjudged
from notgreen.systems.own_config.recall.manifests import by_manifest, is_manifest
from notgreen.toolkit.recall.journal_coverage import by_mtime, by_name, local_day

OWNER = "journal"
_SHORT_YEAR = re.compile(r"(?<!\d)\d\d([-_.])\d\d\1\d\d(?!\d)")


def probe(scope: Scope, journal: Journal) -> Probe:
    return Probe(
        name=f"journal-{journal.path}",
        panes=("recall",),
        read=call(read_journal, journal),
        path=split_glob(scope.configured(journal.path))[0],
    )


def read_journal(scope: Scope, journal: Journal) -> Outcome:
    path = scope.configured(journal.path)

    def read() -> Outcome:
        coverage = _coverage(scope, journal, path, local_day(scope.now or time.time()))
        reading = JournalDays(
            system=SYSTEM,
            owner=OWNER,
            subject=str(path),
            coverage=coverage,
            every_days=ceil(journal.every / DAY),
            grace_days=journal.grace_days,
        )
        return Outcome(readings=[reading], examined=coverage.entries)

    return or_unjudged("recall", OWNER, str(path), read)


def _coverage(scope: Scope, journal: Journal, path: Path, today: date) -> Coverage:
    root, pattern = split_glob(path)
    status = files.status(root)
    if status is None:
        raise Unreadable(f"{root}: no such folder or file")
    if stat.S_ISDIR(status.st_mode):
        entries = matching(root, pattern or ("**", "*"))
    else:
        root, entries = root.parent, {root.name: status}
    if journal.manifest:
        return by_manifest(scope.locate(journal.manifest, root), journal, today)
    if journal.by_mtime:
        return by_mtime(root, entries, today)
    if named := by_name(root, entries, today, journal.date_order):
        return named
    if manifest := min(filter(is_manifest, entries), default=None):
        return by_manifest(root / manifest, journal, today)
    if 2 * sum(bool(_SHORT_YEAR.search(name)) for name in entries) > len(entries):
        raise Unreadable(
            f"{root}: dates with a two-digit year are ambiguous. Rename them, or set by_mtime."
        )
    return by_mtime(root, entries, today)
