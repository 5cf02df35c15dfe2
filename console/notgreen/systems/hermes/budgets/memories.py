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
from notgreen.systems.hermes.budgets.editing import HINT, EditMemory, withheld_for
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


_STORES = (
    Store("MEMORY.md", "memory_char_limit", 2200, "memory_enabled"),
    Store("USER.md", "user_char_limit", 1375, "user_profile_enabled"),
)


def read_memories(scope: Scope, install: Install) -> list[Loaded]:
    loaded: list[Loaded] = []
    raws: dict[str, bytes] = {}
    for store in _STORES:
        try:
            if (raw := files.read_bytes(_path(install, store), MAX_FILE_BYTES)) is not None:
                raws[store.name] = raw
        except Unreadable as error:
            loaded.append(unjudged(SYSTEM, install.profile, store.name, error))
    for store in _STORES:
        cap = dig(install.settings, "memory", store.cap_key)
        if store.name not in raws:
            continue
        if cap is not None and not (type(cap) in (int, float) and 1 <= cap < 2**53):
            reason = f"memory.{store.cap_key} in config.yaml is not a number above 0"
            loaded.append(unjudged(SYSTEM, install.profile, store.name, reason))
            continue
        text = with_plain_newlines(raws[store.name].decode("utf-8", "replace"))
        reading = _measured(install, store, text, int(cap or store.default_cap))
        reading.left_out = _left_out(scope, install, store, raws)
        hidden = whole(text) if reading.left_out else _inject(reading, text)
        loaded.append(PromptFile(reading, text, hidden))
    return loaded


def bad_line(raw: bytes) -> int | None:
    """The first line that is not UTF-8."""
    try:
        raw.decode()
    except UnicodeDecodeError as error:
        return raw.count(b"\n", 0, error.start) + 1
    return None


def _path(install: Install, store: Store) -> Path:
    return install.home / "memories" / store.name


def _measured(install: Install, store: Store, text: str, cap: int) -> BudgetFile:
    path, used, entries = _path(install, store), len(distinct_entries(text)), entries_in(text)
    key, drift = f"memory.{store.cap_key}", ""
    if any(len(entry) > cap for entry in entries):
        drift = "one entry alone is over the cap"
    elif text.strip() != ENTRY_DELIMITER.join(entries):
        drift = "blank lines or spaces beside a §"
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
        counted=f"its distinct entries and the 3 characters between each two; the cap is {key}",
        raise_cap=shown(install, "config", "set", key, str((max(used, cap) // 1000 + 2) * 1000)),
        seen_by=["chats that start after it was written"],
        not_seen_by=["cron jobs", "sub-agents"],
        entries=len(set(entries)),
        entry_cost=len(ENTRY_DELIMITER) if entries else 0,
        drift=drift,
        offers={"compact": call(EditMemory, target)},
    )


def _left_out(
    scope: Scope, install: Install, store: Store, raws: dict[str, bytes]
) -> LeftOut | None:
    if dig(install.settings, "memory", store.switch) in (False, 0):
        return LeftOut("off", f"memory.{store.switch} is false")
    if line := bad_line(raws[store.name]):
        remedy = "Remove the bad byte, which the editor of `compact` shows as \ufffd."
        return LeftOut("unreadable", f"line {line} is not UTF-8, so no memory loads", remedy)
    if other := next((name for name, raw in raws.items() if bad_line(raw)), None):
        return LeftOut(
            "dropped",
            f"not loaded, since {other} is not UTF-8",
            f"Hermes loads both stores or neither. Mend {other}.",
            cause=finding_id("budgets", SYSTEM, scope.place, install.profile, other),
        )
    return None


def _inject(reading: BudgetFile, text: str) -> list[Span]:
    hidden, names = [], set()
    in_prompt: dict[str, str] = {}
    for entry, span in _entries_with_spans(text):
        in_prompt[entry] = entry
        if found := withheld_for(entry):
            hidden.append(span)
            names.update(found)
            in_prompt[entry] = (
                f"[BLOCKED: {reading.subject} entry contained threat pattern(s): "
                f"{', '.join(found)}. Removed from system prompt; "
                "use memory(action=remove) to delete the original.]"
            )
    reading.injected = len(ENTRY_DELIMITER.join(in_prompt.values()))
    if hidden:
        reading.left_out = LeftOut(
            "blocked",
            f"{count(len(hidden), 'entry', 'entries')} withheld for {', '.join(sorted(names))}",
            "Hermes's injection scanner puts a placeholder in the prompt instead. Reword the "
            "entry; an invisible character is often a BOM, or the joiner inside an emoji.",
        )
    return hidden


def _entries_with_spans(text: str) -> Iterator[tuple[str, Span]]:
    start = 0
    for piece in text.split(ENTRY_DELIMITER):
        if entry := piece.strip():
            yield entry, (start, start + len(piece))
        start += len(piece) + len(ENTRY_DELIMITER)
