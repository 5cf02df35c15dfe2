"""Reads a `[[trace]]`, and follows each final entry back to its source and on to the prompt."""

import json
import re
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from msgspec import Struct

from notgreen.access.shapes import shaped
from notgreen.config.recall import Trace
from notgreen.model.errors import Unreadable
from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.recall import NotAsked, Strays, TraceAudit
from notgreen.readings.scope import Scope
from notgreen.systems.own_config.declared import SLACK, SYSTEM, or_unjudged
from notgreen.systems.own_config.measuring.fetching import fetch
from notgreen.systems.own_config.measuring.measurements import as_text, examples
from notgreen.systems.own_config.measuring.picking import picked
from notgreen.systems.own_config.recall.prompts import Prompt

OWNER = "trace"


class _Written(Struct):
    name: str
    entries: list[Any]


class Entry(Struct):
    key: str
    text: str

    def __str__(self) -> str:
        return f"{self.key}: {self.text}" if self.text and self.text != self.key else self.key


class Stage(Struct):
    name: str
    entries: list[Entry]


def probe(scope: Scope, trace: Trace) -> Probe:
    return Probe(
        name=f"trace-{trace.name}",
        panes=("recall",),
        read=call(read_trace, trace),
        path=scope.configured(trace.file) if trace.file else None,
        every=trace.every,
        deadline=None if trace.file else trace.timeout + SLACK,
    )


def read_trace(scope: Scope, trace: Trace) -> Outcome:
    if not scope.live and not trace.file:
        return Outcome(readings=[NotAsked(system=SYSTEM, owner=OWNER, subject=trace.name)])
    return or_unjudged("recall", OWNER, trace.name, lambda: _read(scope, trace))


def _read(scope: Scope, trace: Trace) -> Outcome:
    answer = fetch(scope, trace, trace.timeout, trace.file)
    document, origin = answer.json(trace.pick), answer.origin
    stages = _stages(picked(document, trace.stages, origin), trace, origin)
    *earlier, final = stages
    # Some pipelines log only the ids in their later stages.
    texts = {entry.key: entry.text for stage in stages for entry in stage.entries if entry.text}
    for entry in final.entries:
        entry.text = entry.text or texts.get(entry.key, "")
        if not entry.text:
            raise Unreadable(f"{origin}: a final entry has no {trace.text!r} field. Set `text`.")
    written = shaped(picked(document, trace.prompt, origin), str, f"{origin}: {trace.prompt}")
    prompt = Prompt(written, [entry.text for entry in final.entries])
    trims = _trims(stages, trace, origin)
    audit = TraceAudit(
        system=SYSTEM,
        owner=OWNER,
        subject=trace.name,
        stages=[(stage.name, len(stage.entries)) for stage in stages],
        unsourced=_new_in(final, earlier),
        added_by_trims={
            stage.name: _new_in(stage, [before])
            for before, stage in pairwise(stages)
            if stage.name in trims
        },
        not_in_prompt=_strays(entry for entry in final.entries if not prompt.holds(entry.text)),
        memory_lines=prompt.memory_lines(trace.memory_line),
        origin=origin,
        command=answer.command,
    )
    return Outcome(readings=[audit], examined=sum(len(stage.entries) for stage in stages))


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
    if key is None:
        return Entry(text or json.dumps(item, sort_keys=True), text)
    return Entry(as_text(key), text)


def _trims(stages: list[Stage], trace: Trace, origin: str) -> set[str]:
    names = {stage.name for stage in stages[1:]}
    if trace.trims is None:
        return {name for name in names if re.search(r"(?i)trim|budget", name)}
    if strangers := set(trace.trims) - names:
        raise Unreadable(f"{origin}: `trims` names {min(strangers)!r}, which is not a later stage")
    return set(trace.trims)


def _new_in(stage: Stage, earlier: list[Stage]) -> Strays:
    known = {entry.key for other in earlier for entry in other.entries}
    return _strays(entry for entry in stage.entries if entry.key not in known)


def _strays(entries: Iterable[Entry]) -> Strays:
    lines = [str(entry) for entry in entries]
    return Strays(len(lines), examples(lines))
