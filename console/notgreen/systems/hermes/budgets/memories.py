"""MEMORY.md and USER.md, as Hermes loads them."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from notgreen.access import files
from notgreen.access.shapes import dig
from notgreen.model.errors import Unreadable
from notgreen.readings.base import finding_id
from notgreen.readings.budgets import BudgetFile, LeftOut
from notgreen.readings.calls import call
from notgreen.readings.scope import Scope
from notgreen.systems.hermes.budgets.editing import HINT, EditMemory, has_stray_space
from notgreen.systems.hermes.budgets.recorded_blocks import RecordedBlock, recorded_block
from notgreen.systems.hermes.budgets.scanner import Scanner, scanner_of
from notgreen.systems.hermes.install import SYSTEM, Install
from notgreen.systems.hermes.program import shown
from notgreen.text.counting import (
    ENTRY_DELIMITER,
    distinct_entries,
    entries_in,
    with_plain_newlines,
)
from notgreen.text.wording import count
from notgreen.toolkit.budgets.editing import Editable
from notgreen.toolkit.budgets.encodings import bad_line, unreadable, with_encoding_checked
from notgreen.toolkit.budgets.prompt_files import (
    MAX_FILE_BYTES,
    Loaded,
    PromptFile,
    Span,
    unjudged,
    whole,
)


class Store(Struct):
    name: str
    cap_key: str
    default_cap: int
    switch: str


_PLACEHOLDER = 126
"""The length of what stands for a withheld entry, less the names of the file and the patterns."""
_STORES = (
    Store("MEMORY.md", "memory_char_limit", 2200, "memory_enabled"),
    Store("USER.md", "user_char_limit", 1375, "user_profile_enabled"),
)


def read_memories(scope: Scope, install: Install, even_if_missing: str = "") -> list[Loaded]:
    loaded: list[Loaded] = []
    raws: dict[str, bytes] = {}
    for store in _STORES:
        try:
            if (raw := files.read_bytes(_path(install, store), MAX_FILE_BYTES)) is not None:
                raws[store.name] = raw
            elif store.name == even_if_missing:
                raws[store.name] = b""
        except Unreadable as error:
            loaded.append(unjudged(SYSTEM, install.profile, store.name, error))
    scanner = scanner_of(scope, install)
    for store in _STORES:
        cap = dig(install.settings, "memory", store.cap_key)
        if store.name not in raws:
            continue
        if cap is not None and not (type(cap) in (int, float) and 1 <= cap < 2**53):
            reason = f"memory.{store.cap_key} in config.yaml must be a number above 0."
            loaded.append(unjudged(SYSTEM, install.profile, store.name, reason))
            continue
        text = with_plain_newlines(raws[store.name].decode("utf-8", "replace"))
        reading = _measured(install, store, text, int(cap or store.default_cap))
        reading.left_out = _left_out(scope, install, store, raws)
        hidden = whole(text)
        if not reading.left_out:
            recorded = recorded_block(scope, install, scanner, _path(install, store))
            hidden = _inject(reading, text, scanner, recorded)
        loaded.append(with_encoding_checked(PromptFile(reading, text, hidden), raws[store.name]))
    return loaded


def _path(install: Install, store: Store) -> Path:
    return install.home / "memories" / store.name


def _measured(install: Install, store: Store, text: str, cap: int) -> BudgetFile:
    path, used, entries = _path(install, store), len(distinct_entries(text)), entries_in(text)
    key, drift = f"memory.{store.cap_key}", ""
    if any(len(entry) > cap for entry in entries):
        drift = "one entry alone is over the limit"
    elif has_stray_space(text):
        drift = "there are blank lines or spaces beside a §"
    target = Editable(path=path, counting="distinct-entries", cap=cap, hint=HINT)
    return BudgetFile(
        system=SYSTEM,
        owner=install.profile,
        subject=store.name,
        path=str(path),
        used=used,
        cap=cap,
        injected=0,
        overflow="refuse",
        counted="characters, with repeated entries left out and 3 added between entries. "
        f"The limit is {key}",
        raise_cap=shown(install, "config", "set", key, str((max(used, cap) // 1000 + 2) * 1000)),
        seen_by=["chats that start after it was written"],
        not_seen_by=["cron jobs", "sub-agents"],
        entries=len(set(entries)),
        entry_cost=len(ENTRY_DELIMITER) if entries else 0,
        drift=drift,
        offers={"compact": call(EditMemory, target, install)},
    )


def _left_out(
    scope: Scope, install: Install, store: Store, raws: dict[str, bytes]
) -> LeftOut | None:
    if dig(install.settings, "memory", store.switch) in (False, 0):
        return LeftOut("off", f"This file is not loaded, because memory.{store.switch} is false.")
    if bad_line(raws[store.name]):
        return unreadable(_path(install, store), raws[store.name], "Hermes loads no memory at all")
    if other := next((name for name, raw in raws.items() if bad_line(raw)), None):
        return LeftOut(
            "dropped",
            f"Hermes does not load this file, because {other} is not UTF-8.",
            f"Hermes loads both of its memory files or neither. Save {other} as UTF-8.",
            cause=finding_id("budgets", SYSTEM, scope.place, install.profile, other),
        )
    return None


def _inject(
    reading: BudgetFile, text: str, scanner: Scanner, recorded: RecordedBlock | None
) -> list[Span]:
    hidden, names = [], set(recorded.names if recorded else ())
    sizes: dict[str, int] = {}
    for entry, span in _entries_with_spans(text):
        sizes[entry] = len(entry)
        found = scanner.withholds_entry_for(entry)
        if not found and recorded and recorded.prompt and not _holds(recorded.prompt, entry):
            found = recorded.names
        if found:
            hidden.append(span)
            names.update(found)
            sizes[entry] = _PLACEHOLDER + len(reading.subject) + len(", ".join(found))
    reading.injected = sum(sizes.values()) + len(ENTRY_DELIMITER) * max(len(sizes) - 1, 0)
    reading.caveat = scanner.caveat
    if names:
        entries = count(len(hidden), "entry", "entries") if hidden else "an entry"
        reading.left_out = LeftOut(
            "blocked",
            f"Hermes withholds {entries} as a possible attack ({', '.join(sorted(names))}).",
            "The model gets a placeholder instead. Reword the entry. An invisible character is "
            "often a byte order mark at the start of the file, or the joiner inside an emoji."
            + ("" if hidden else " Hermes's log does not say which entry it was."),
        )
    return hidden


def _holds(prompt: str, entry: str) -> bool:
    return f"\n{entry}\n" in f"{prompt}\n"


def _entries_with_spans(text: str) -> Iterator[tuple[str, Span]]:
    start = 0
    for piece in text.split(ENTRY_DELIMITER):
        if entry := piece.strip():
            yield entry, (start, start + len(piece))
        start += len(piece) + len(ENTRY_DELIMITER)
