"""Saves a Hermes file in the shape, and under the lock, that Hermes itself uses."""

import fcntl
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager

from notgreen.access.accounts import acting_as
from notgreen.model.fixes import Refused
from notgreen.readings.scope import Account, Scope
from notgreen.systems.hermes.budgets.scanner import scanner_of
from notgreen.systems.hermes.install import Install
from notgreen.text.counting import (
    ENTRY_DELIMITER,
    distinct_entries,
    entries_in,
    with_plain_newlines,
)
from notgreen.toolkit.budgets.editing import Editable, EditBudget
from notgreen.toolkit.budgets.untouched import BOM

HINT = "A line that holds only § separates two entries. Merge, shorten or delete entries."
LOCK_SECONDS = 30.0
_GAP = re.compile(r"(?<!\s)(?:\s*?(?<![^\r\n])[^\S\r\n]*§[^\S\r\n]*(?![^\r\n]))+\s*")
"""One or more lines with only a §, and all the space around them."""


def has_stray_space(text: str) -> bool:
    """Hermes then refuses to replace or remove entries."""
    return with_plain_newlines(text).strip() != ENTRY_DELIMITER.join(entries_in(text))


class _ScannedEdit(EditBudget):
    def __init__(self, scope: Scope, target: Editable, install: Install) -> None:
        super().__init__(scope, target)
        self.scanner = scanner_of(scope, install)


class EditMemory(_ScannedEdit):
    write_step = "Take Hermes's lock, check that the file has not changed, and save the new text"

    def reshaping(self, old: str) -> list[str]:
        if not _is_misshapen(old):
            return []
        return ["any byte order mark and any stray space beside a §, which Hermes cannot work with"]

    def prepared(self, old: str, new: str) -> str:
        """A file in Hermes's own shape stays in it. Any other loses only what Hermes rejects."""
        new = _mended(new) if _is_misshapen(old) or _is_misshapen(new) else new
        if old == distinct_entries(old):
            new = distinct_entries(_mended(new))
        for number, entry in enumerate(entries_in(new), 1):
            if names := self.scanner.withholds_entry_for(entry):
                found = f"as a possible attack ({', '.join(names)})"
                raise Refused(f"Hermes would withhold entry {number} {found}. Reword it.")
        return new

    @contextmanager
    def locked(self, owner: Account) -> Iterator[None]:
        """The lock file is never deleted: a waiting Hermes would hold a lock on nothing."""
        path = self.target.path.with_name(self.target.path.name + ".lock")
        with acting_as(owner):
            descriptor = os.open(path, os.O_RDONLY | os.O_CREAT | os.O_NONBLOCK, 0o644)
        try:
            deadline = time.monotonic() + LOCK_SECONDS
            while not _try_lock(descriptor):
                if time.monotonic() > deadline:
                    raise Refused(
                        f"{path} stayed locked for {LOCK_SECONDS:g} s, so nothing was written."
                    )
                time.sleep(0.02)
            yield
        finally:
            os.close(descriptor)


class EditContextFile(_ScannedEdit):
    def prepared(self, old: str, new: str) -> str:
        if triggers := self.scanner.triggers_in(new.removeprefix(BOM), memory=False):
            first = triggers[0]
            found = f"line {first.line} looks like an attack ({first.name})"
            raise Refused(f"Hermes would withhold the whole file, because {found}.")
        return new


def _is_misshapen(text: str) -> bool:
    return text.startswith(BOM) or has_stray_space(text)


def _mended(text: str) -> str:
    text = text.removeprefix(BOM)

    def delimiter(gap: re.Match[str]) -> str:
        if gap.start() == 0 or gap.end() == len(text):
            return ""
        if with_plain_newlines(gap[0]) == ENTRY_DELIMITER:
            return gap[0]
        return ENTRY_DELIMITER.replace("\n", "\r\n" if "\r\n" in gap[0] else "\n")

    return _GAP.sub(delimiter, text)


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
