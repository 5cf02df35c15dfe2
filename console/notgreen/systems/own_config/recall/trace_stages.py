"""The page that shows a recorded search: every stage from the query to the prompt."""

from collections.abc import Iterator
from itertools import pairwise

from notgreen.config.recall import Trace
from notgreen.model.pages import Page, Part, walk
from notgreen.systems.own_config.recall.trace_reads import (
    Entry,
    Search,
    Stage,
    most_telling,
    recent_searches,
)
from notgreen.systems.own_config.recall.trace_records import Records
from notgreen.systems.own_config.recall.trace_writes import plain
from notgreen.text.wording import count, local_time, one_line

_MOST_NAMED = 3


def read_page(records: Records, trace: Trace) -> Page:
    page = Page(title=f"What the model got: {trace.name}", source=records.origin)
    if not records.reads:
        page.notes = ["This trace holds no search."]
        return page
    searches = recent_searches(records, trace)
    shown = most_telling(searches)
    page.notes, page.parts = list(_notes(shown)), _parts(shown)
    if shown.at:
        page.notes.append(f"It was recorded at {local_time(shown.at)}.")
    if shown is not searches[0]:
        why = "breaks a rule" if shown.is_broken else "found anything"
        page.notes.append(f"This is the newest search that {why}. Later ones are at the end.")
    if records.damaged:
        page.notes.append(f"Left out: {count(records.damaged, 'line')} of damaged JSON.")
    if others := [_other(search) for search in searches if search is not shown]:
        name = "Other recent searches"
        page.parts.append(Part(name=name, size=len(others), unit="searches", parts=others))
    return page


def _other(search: Search) -> Part:
    parts = _parts(search)
    for *_, part in walk(parts):
        part.entry = ""  # only the page's own search can be followed
    return Part(
        name=one_line(search.query, 80) or "A search with no query",
        status="broken" if search.is_broken else "",
        verdict="fail" if search.is_broken else "idle",
        note=" ".join([*_notes(search), *([local_time(search.at)] if search.at else [])]),
        parts=parts,
    )


def _notes(search: Search) -> Iterator[str]:
    if search.unsourced:
        yield f"No stage shows the source of {_named(search.unsourced)}."
    for name, added in search.added_by_trims.items():
        if added:
            yield f"The stage {name} should only trim, but added {_named(added)}."
    if search.not_in_prompt:
        yield f"The prompt lacks {_named(search.not_in_prompt)}."
    final = len(search.stages[-1].entries)
    if search.memory_lines not in (None, final):
        lines = count(search.memory_lines or 0, "memory line")
        yield f"The prompt has {lines} for {_entries(final)}."
    if not search.stages[0].entries:
        yield f"The first stage, {search.stages[0].name}, found nothing."
    for before, stage in pairwise(search.stages):
        was, now = len(before.entries), len(stage.entries)
        if now > was:
            yield f"The stage {stage.name} grew from {was:,} to {_entries(now)}."
        elif was and not now:
            yield f"The stage {stage.name} took {_entries(was)} and let none through."


def _parts(search: Search) -> list[Part]:
    query = [Part(name="Query", size=len(search.query), text=search.query)] if search.query else []
    return [*query, *(_stage(search, at) for at in range(len(search.stages))), _prompt(search)]


def _stage(search: Search, at: int) -> Part:
    stage, before = search.stages[at], search.stages[at - 1] if at else Stage("", [])
    entered, left = stage.new_since(before), before.new_since(stage)
    statuses = dict.fromkeys((entry.key for entry in entered), "entered" if at else "found")
    faults = {
        entry.key: ("added by a trim", "This stage should only remove entries.")
        for entry in search.added_by_trims.get(stage.name, ())
    }
    if stage is search.stages[-1]:
        unsourced = ("from nowhere", "No earlier stage holds it.")
        faults |= dict.fromkeys((entry.key for entry in search.unsourced), unsourced)
    parts = []
    for rank, entry in enumerate(stage.entries, 1):
        part = _entry(entry, statuses.get(entry.key, "stayed"), _details(entry, rank))
        if entry.key in faults:
            part.status, why = faults[entry.key]
            part.verdict, part.note = "fail", f"{why} {part.note}"
        elif part.status == "entered":
            part.verdict = "note"
        parts.append(part)
    parts += [_entry(entry, "left", "This stage removed it.") for entry in left]
    grew, emptied = at and len(stage.entries) > len(before.entries), left and not stage.entries
    changes = [
        f"{sign}{len(some):,}" for sign, some in (("+", entered), ("-", left)) if some and at
    ]
    return Part(
        name=stage.name,
        status=" ".join([*(["grew"] if grew else ["emptied"] if emptied else []), *changes]),
        verdict="fail" if faults else "warn" if emptied else "note" if grew else "idle",
        size=len(stage.entries),
        unit="entries",
        note=f"{len(entered):,} entered and {len(left):,} left." if at else "",
        parts=parts,
    )


def _prompt(search: Search) -> Part:
    lost = {entry.key for entry in search.not_in_prompt}
    parts = [_entry(entry, "in the prompt", "") for entry in search.stages[-1].entries]
    for part in parts:
        part.verdict = "fail" if part.entry in lost else "ok"
        if part.entry in lost:
            part.status, part.note = "missing", "It is in the last stage, and not in the prompt."
    # A list may hold a line that is no memory, so a stray is a fault only if the count is off too.
    if lost or search.memory_lines != len(parts):
        note = "This line holds no entry of the last stage."
        parts += [
            Part(name=one_line(line, 80), status="stray line", verdict="fail", note=note, text=line)
            for line in search.stray_lines
        ]
    wrong = sum(part.verdict == "fail" for part in parts)
    return Part(
        name="Prompt",
        status=f"{wrong:,} wrong" if wrong else "",
        verdict="fail" if wrong else "idle",
        size=len(search.prompt),
        text=search.prompt,
        parts=parts,
    )


def _entry(entry: Entry, status: str, note: str) -> Part:
    name = one_line(str(entry), 80)
    return Part(name=name, status=status, note=note, text=entry.text, entry=entry.key)


def _details(entry: Entry, rank: int) -> str:
    """Nested fields are left out, since one of them may be a whole vector."""
    simple = (item for item in entry.more.items() if isinstance(item[1], str | int | float))
    told = [f"{name} {one_line(plain(value), 120)}" for name, value in simple]
    return ", ".join([f"Rank {rank}", *told]) + "."


def _named(entries: list[Entry]) -> str:
    names = [one_line(entry.key, 40) for entry in entries[:_MOST_NAMED]]
    rest = f" and {len(entries) - len(names):,} more" if entries[_MOST_NAMED:] else ""
    return f"{_entries(len(entries))} ({', '.join(names)}{rest})"


def _entries(number: int) -> str:
    return count(number, "entry", "entries")
