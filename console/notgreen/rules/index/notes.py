"""The rule for an agent's memory index."""

import json
from collections.abc import Iterator
from typing import Any

from notgreen.model.evidence import Block, Evidence, Lines, Pairs
from notgreen.model.findings import Finding
from notgreen.readings.index import EmbeddingTrial, NotesIndex
from notgreen.rules.base import Moment, Trouble, worst
from notgreen.rules.index.course import Course, course_of, held_for
from notgreen.rules.index.embedding import trial_block, trial_troubles
from notgreen.text.wording import count, duration

_LISTS = {
    "missing": "Not indexed",
    "stale": "Changed since they were indexed",
    "deleted": "Deleted, and still found by search",
    "in_flight": "Only just changed",
    "unreadable": "Could not be read",
    "outside": "Outside the index",
}
_MOST_LINES = 200
_REINDEX = ("reindex",)
_WHY = (
    "Run reindex. Either the agent has not searched since the notes changed, or its embedding "
    "provider refuses. A deep check shows whether the quota is spent or the key is wrong."
)
_PROVIDER = "Set an embedding provider that works, such as a local server. Then run reindex."


def judge_notes(index: NotesIndex, trial: EmbeddingTrial | None, moment: Moment) -> Finding:
    known = index.created and not index.off
    facts: dict[str, Any] = {
        "stored": index.stored,
        "indexed": index.indexed,
        "chunks": index.chunks,
    }
    facts |= {name: getattr(index, name) for name in _LISTS}
    if not known:
        facts |= {"stored": None if index.off else index.stored, "indexed": None, "chunks": None}
    if index.off:
        evidence = Evidence(says_from=index.says_from)
        return index.finding("off", says="off", really=index.off, facts=facts, evidence=evidence)
    measures: dict[str, float] = {
        "gap": index.gap,
        "stored": index.stored,
        "indexed": index.indexed - len(index.stale),
        "gap_key": index.gap_key,
    }
    course = course_of(index.id, measures, moment)
    same_note = held_for(moment.past.series(index.id, "gap_key"), index.gap_key, moment.now)
    course.still_for = min(course.still_for, same_note)
    tally = f"The index holds {index.indexed:,} of {count(index.stored, 'note')}."
    found = list(_troubles(index, tally, course, moment))
    if trial:
        found += trial_troubles(trial, _PROVIDER, _provider_lines(index))
        facts["embedding_error"] = trial.error or trial.dense_error or None
    shown = worst("index", found) if found else Trouble("ok", tally + _remarks(index))
    advice = next((each for each in found if each.state == "cannot-embed"), shown)
    really = f"{shown.really} {tally}" if shown.state == "cannot-embed" else shown.really
    return index.finding(
        shown.state,
        says="enabled",
        really=really,
        also=[each.state for each in found],
        facts=facts
        | {"without_vector": index.without_vector}
        | (course.facts if index.gap else {}),
        fixes=dict.fromkeys(fix for each in found for fix in each.fixes),
        quote=advice.quote,
        measures=measures if known else None,
        evidence=Evidence(
            says_from=index.says_from,
            really_from=index.really_from,
            blocks=_blocks(index, trial),
            remedy=advice.remedy,
            snippet=advice.snippet,
            command=index.command,
        ),
    )


def _troubles(index: NotesIndex, tally: str, course: Course, moment: Moment) -> Iterator[Trouble]:
    reindex = index.reindex_command
    if not index.created and not index.untried:
        really = f"No index was found for its {count(index.stored, 'note')}."
        remedy = f"Run reindex to build it. It belongs in {index.really_from}."
        yield Trouble("unknown", really, remedy, reindex, fixes=_REINDEX)
    elif index.untried:
        really = f"The agent's first search will index its {count(index.stored, 'note')}."
        yield Trouble("off", really, "Run reindex to build the index now.", reindex, fixes=_REINDEX)
    elif index.hollow:
        really = f"The index holds no text from its {count(index.stored, 'note')}."
        yield Trouble("empty", really, _WHY, reindex, fixes=_REINDEX)
    elif index.gap:
        yield _gap(index, course, moment)
    if index.unreadable:
        notes = count(len(index.unreadable), "note")
        really = f"{notes} could not be read: {index.unreadable[0]}."
        yield Trouble("unknown", really, "Make it readable, or move it out of the workspace.")
    if index.garbled:
        really = f"Search sees {count(len(index.garbled), 'note')} garbled: {index.garbled[0]}."
        remedy = "Every note is read as UTF-8. Save these as UTF-8, and reindex."
        yield Trouble("gap", really, remedy)
    if index.mismatched:
        really = "The index does not record which embedding model built it."
        if index.built_with:
            really = f"The index was built with another embedding model, {index.built_with.model}."
        really += f" The config asks for {index.configured}."
        remedy = "Run reindex. Search by meaning is paused until the index is rebuilt."
        yield Trouble("mismatched", really, remedy, f"{reindex} --force", fixes=_REINDEX)
    if index.without_vector and index.configured.provider != "none":
        chunks = f"{index.without_vector:,} of {count(index.chunks, 'chunk')}"
        really = f"Search matches only exact words in {chunks}, for lack of embeddings."
        remedy = f'{_PROVIDER} If exact words are enough, set provider: "none".'
        yield Trouble("keyword-only", really, remedy, _provider_lines(index), fixes=_REINDEX)
    if index.outside:
        really = f"Search does not cover {count(len(index.outside), 'note')} in the workspace."
        remedy = (
            f"Add their folders to {index.settings_key}, and run reindex. Only files that end "
            "in .md are indexed, and symbolic links are not followed."
        )
        yield Trouble("outside", really, remedy, _extra_paths(index.outside))


def _gap(index: NotesIndex, course: Course, moment: Moment) -> Trouble:
    kinds = (
        ("lacks", index.missing, "note"),
        ("has an old copy of", index.stale, "note"),
        ("still holds", index.deleted, "deleted note"),
    )
    faults = [f"{verb} {count(len(paths), noun)}" for verb, paths, noun in kinds if paths]
    parts = " and ".join(faults)
    if course.per_minute and index.writer_alive is not False:
        really = f"The index is catching up, with {count(index.gap, 'note')} to go.{course.pace}"
        return Trouble("draining", really, fixes=_REINDEX)
    state, really = "gap", f"The index {parts}."
    if course.still_for >= moment.config.index.frozen_after:
        still = duration(course.still_for)
        state, really = "frozen", f"The index has stood still for {still}. It {parts}."
    return Trouble(state, really, _WHY, index.reindex_command, fixes=_REINDEX)


def _remarks(index: NotesIndex) -> str:
    young = f" {len(index.in_flight):,} changed only just now." if index.in_flight else ""
    by_words = index.configured.provider == "none"
    return young + (" It is set to match exact words only." if by_words else "")


def _provider_lines(index: NotesIndex) -> str:
    return (
        f"// in {index.settings_key}\n"
        'provider: "openai-compatible", model: "MODEL", remote: {baseUrl: "http://HOST:PORT/v1"}'
    )


def _extra_paths(outside: list[str]) -> str:
    tops = {path.partition("/")[0] for path in outside if path.endswith(".md")} - {"memory"}
    return f"extraPaths: {json.dumps(sorted(tops), ensure_ascii=False)}" if tops else ""


def _blocks(index: NotesIndex, trial: EmbeddingTrial | None) -> list[Block]:
    rows = [
        ("configured", str(index.configured)),
        ("built with", str(index.built_with or "no record")),
        ("chunks", f"{index.chunks:,}"),
    ]
    blocks: list[Block] = [Pairs("Index", rows), *([trial_block(trial)] if trial else [])]
    for name, title in (_LISTS | {"garbled": "Not UTF-8"}).items():
        if paths := getattr(index, name):
            more = [f"and {len(paths) - _MOST_LINES:,} more"] if len(paths) > _MOST_LINES else []
            blocks.append(Lines(title, paths[:_MOST_LINES] + more))
    return blocks
