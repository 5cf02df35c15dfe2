"""Saves a Hermes file in the shape, and under the lock, that Hermes itself uses."""

import fcntl
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager

from notgreen.access.accounts import acting_as
from notgreen.model.fixes import Refused
from notgreen.readings.scope import Account
from notgreen.systems.hermes.budgets.scanner import triggers_in
from notgreen.text.counting import ENTRY_DELIMITER, entries_in, with_plain_newlines
from notgreen.toolkit.budgets.editing import EditBudget

HINT = "A line with only § parts two entries. Merge, shorten or drop them."
LOCK_SECONDS = 30.0
_SEPARATOR = re.compile(r"^[^\S\n]*§[^\S\n]*$", re.MULTILINE)


def withheld_for(entry: str) -> list[str]:
    """The scanner's names for what it finds in a memory entry."""
    if entry.startswith("[BLOCKED:"):
        return []
    return [trigger.name for trigger in triggers_in(entry, memory=True)]


class EditMemory(EditBudget):
    write_step = "Take Hermes's lock, check that it has not changed, and replace it atomically"

    def opened(self, text: str) -> str:
        """With no BOM, repeated entry or stray space: saved as it is, it cures drift."""
        pieces = _SEPARATOR.split(with_plain_newlines(text).removeprefix("\ufeff"))
        return ENTRY_DELIMITER.join(dict.fromkeys(filter(None, map(str.strip, pieces))))

    def prepared(self, text: str) -> str:
        text = self.opened(text)
        for number, entry in enumerate(entries_in(text), 1):
            if names := withheld_for(entry):
                raise Refused(f"Hermes would withhold entry {number} for {', '.join(names)}")
        return text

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
                        f"{path} stayed locked for {LOCK_SECONDS:g}s; nothing was written"
                    )
                time.sleep(0.02)
            yield
        finally:
            os.close(descriptor)


class EditContextFile(EditBudget):
    def prepared(self, text: str) -> str:
        if triggers := triggers_in(text.removeprefix("\ufeff"), memory=False):
            first = triggers[0]
            raise Refused(f"Hermes would withhold it all for {first.name} at line {first.line}")
        return text


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
