"""The recorded searches of a trace. Each final entry is followed back, and on to the prompt."""

import json
import re
from itertools import pairwise
from typing import Any

from msgspec import Struct

from notgreen.access.shapes import dig, shaped
from notgreen.config.recall import Trace
from notgreen.model.errors import Unreadable
from notgreen.systems.own_config.measuring.measurements import as_text
from notgreen.systems.own_config.measuring.picking import picked
from notgreen.systems.own_config.recall.prompts import Prompt
from notgreen.systems.own_config.recall.trace_records import Records, time_of
from notgreen.text.wording import one_line

RECENT = 10
"""How many searches are judged. With only the newest, a fault that some have would come and go."""


class _Written(Struct):
    name: str
    entries: list[Any]


class Entry(Struct):
    key: str
    text: str
    more: dict[str, Any] = {}
    """Its other fields, such as a score."""

    def __str__(self) -> str:
        return f"{self.key}: {self.text}" if self.text and self.text != self.key else self.key


class Stage(Struct):
    name: str
    entries: list[Entry]

    def new_since(self, *earlier: "Stage") -> list[Entry]:
        known = {entry.key for other in earlier for entry in other.entries}
        return [entry for entry in self.entries if entry.key not in known]


class Search(Struct, kw_only=True):
    at: float | None
    query: str
    stages: list[Stage]
    prompt: str
    unsourced: list[Entry]
    added_by_trims: dict[str, list[Entry]]
    not_in_prompt: list[Entry]
    memory_lines: int | None
    stray_lines: list[str]
    """The prompt's memory lines that hold no entry of the last stage."""

    @property
    def is_broken(self) -> bool:
        strays = self.unsourced or self.not_in_prompt or any(self.added_by_trims.values())
        return bool(strays) or self.memory_lines not in (None, len(self.stages[-1].entries))

    @property
    def emptied_by(self) -> list[str]:
        return [b.name for a, b in pairwise(self.stages) if a.entries and not b.entries]


def recent_searches(records: Records, trace: Trace) -> list[Search]:
    """Newest first. One that was cut short counts only while it is the newest."""
    if error := _error(records.reads[-1], trace):
        raise Unreadable(f"The newest search stopped before it had a prompt: {one_line(error)}")
    finished = [record for record in records.reads if not _error(record, trace)]
    return [_search(record, trace, records.origin) for record in finished[: -RECENT - 1 : -1]]


def most_telling(searches: list[Search]) -> Search:
    """The newest that breaks a rule, else the newest that found anything."""
    return max(searches, key=lambda each: (each.is_broken, bool(each.stages[-1].entries)))


def _error(record: Any, trace: Trace) -> str:
    has_prompt = dig(record, trace.prompt.partition(".")[0]) is not None
    return "" if has_prompt else str(dig(record, "error") or "")


def _search(record: Any, trace: Trace, origin: str) -> Search:
    stages = _stages(picked(record, trace.stages, origin), trace, origin)
    *earlier, final = stages
    # Some pipelines log only the ids in their later stages.
    texts = {entry.key: entry.text for stage in stages for entry in stage.entries if entry.text}
    for entry in (entry for stage in stages for entry in stage.entries):
        entry.text = entry.text or texts.get(entry.key, "")
    if not all(entry.text for entry in final.entries):
        raise Unreadable(f"{origin}: a final entry has no {trace.text!r} field. Set `text`.")
    written = shaped(picked(record, trace.prompt, origin), str, f"{origin}: {trace.prompt}")
    prompt = Prompt(written, [entry.text for entry in final.entries])
    lines = prompt.memory_lines(trace.memory_line)
    trims = _trims(stages, trace, origin)
    query = dig(record, "query")
    return Search(
        at=time_of(dig(record, "at")),
        query=query if isinstance(query, str) else "",
        stages=stages,
        prompt=written,
        unsourced=final.new_since(*earlier),
        added_by_trims={
            stage.name: stage.new_since(before)
            for before, stage in pairwise(stages)
            if stage.name in trims
        },
        not_in_prompt=[entry for entry in final.entries if not prompt.holds(entry.text)],
        memory_lines=None if lines is None else len(lines),
        stray_lines=[line for line in lines or () if not prompt.has_entry(line)],
    )


def _stages(value: Any, trace: Trace, origin: str) -> list[Stage]:
    if isinstance(value, dict):
        value = [{"name": name, "entries": entries} for name, entries in value.items()]
    written = shaped(value, list[_Written], f"{origin}: {trace.stages}")
    if len(written) < 2:
        raise Unreadable(f"{origin}: a trace needs two stages or more, and has {len(written)}")
    items = [item for stage in written for item in stage.entries if isinstance(item, dict)]
    ids = {as_text(item[trace.id]) for item in items if trace.id in item}
    return [
        Stage(stage.name, [_entry(item, trace, ids) for item in stage.entries]) for stage in written
    ]


def _entry(item: Any, trace: Trace, ids: set[str]) -> Entry:
    if not isinstance(item, dict):
        bare = as_text(item).strip()
        return Entry(bare, "" if bare in ids else bare)
    text, key = str(item.get(trace.text) or "").strip(), item.get(trace.id)
    more = {name: value for name, value in item.items() if name not in (trace.id, trace.text)}
    if key is None:
        return Entry(text or json.dumps(item, sort_keys=True), text, more)
    return Entry(as_text(key), text, more)


def _trims(stages: list[Stage], trace: Trace, origin: str) -> set[str]:
    names = {stage.name for stage in stages[1:]}
    if trace.trims is None:
        return {name for name in names if re.search(r"(?i)trim|budget", name)}
    if strangers := set(trace.trims) - names:
        raise Unreadable(f"{origin}: `trims` names {min(strangers)!r}, which is not a later stage")
    return set(trace.trims)
