"""The Write view: each call of Hermes's memory tool, and what became of it."""

from notgreen.access import files
from notgreen.access.shapes import dig
from notgreen.access.sqlite import database
from notgreen.model.errors import Absent
from notgreen.model.pages import Page
from notgreen.readings.scope import Scope
from notgreen.systems.hermes.budgets.refusals import (
    RECENT_MESSAGES,
    Write,
    lost_among,
    memory_writes,
)
from notgreen.systems.hermes.install import Install
from notgreen.toolkit.writes import Attempt, Fate, MemoryFiles, writes_page


def read_writes(scope: Scope, install: Install) -> Page:
    path = install.home / "state.db"
    if not files.exists(path):
        raise Absent(f"Hermes has had no chat yet: there is no {path}.")
    with database(path) as db:
        after = (db.value("SELECT max(id) FROM messages") or 0) - RECENT_MESSAGES
        writes = list(memory_writes(db, after))
    lost = {(write.store, write.attempt.text) for write in lost_among(writes)}
    memory = MemoryFiles(install.home / "memories")
    attempts = [
        Attempt(
            at=write.attempt.at,
            session=write.attempt.session,
            file=write.store,
            text=write.attempt.text,
            replaces=write.replaces,
            fate=_fate(install, write, memory, (write.store, write.attempt.text) in lost),
        )
        for write in writes
    ]
    chats = f"the last {RECENT_MESSAGES:,} messages" if after > 0 else "its chats"
    limits = [f"These are the memory tool's calls in {chats}. No other change is recorded."]
    name = "Hermes" if install.profile == "default" else install.profile
    return writes_page(name, attempts, path, limits)


def _fate(install: Install, write: Write, memory: MemoryFiles, is_lost: bool) -> Fate:
    text, result = write.attempt.text, write.result
    if write.attempt.error:
        fate = memory.refused(write.store, text, str(dig(result, "error") or "It gave no reason"))
        if fate.verdict == "fail" and not is_lost:
            note = f"It was refused, and much the same words were accepted later. {fate.note}"
            return Fate("saved on a retry", "idle", note, recorded=False)
        return fate
    if dig(result, "success") is not True:
        return Fate("not known", "unknown", "The record does not say whether it was accepted.")
    fate = memory.accepted(write.store, text)
    if not dig(result, "staged"):
        return fate
    waiting = files.list_dir(install.home / "pending/memory")
    if any(path.stem == dig(result, "pending_id") for path in waiting):
        note = "It is not saved until you approve it, because memory.write_approval is on."
        return Fate("awaits approval", "warn", note)
    if fate.verdict == "ok":
        note = f"It had to wait for approval, and {write.store} holds it now."
        return Fate("kept", "ok", note, recorded=False)
    note = "It had to wait for approval, and waits no longer. The answer is not recorded."
    return Fate("not there" if text else "not known", "warn", note, recorded=False)
