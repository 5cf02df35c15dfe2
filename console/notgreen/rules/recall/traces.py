"""The four invariants of a retrieval trace."""

from collections.abc import Iterator

from msgspec import Struct

from notgreen.model.evidence import Block, Evidence, Lines, Table
from notgreen.model.findings import Finding
from notgreen.readings.recall import Strays, TraceAudit
from notgreen.rules.base import Moment
from notgreen.text.wording import count, duration


class _Breach(Struct):
    invariant: str
    really: str
    remedy: str
    examples: list[str] = []


def judge_trace(trace: TraceAudit, moment: Moment) -> Finding:
    final, breaches = trace.stages[-1][1], list(_breaches(trace))
    if breaches:
        state, really = "broken-trace", " ".join(breach.really for breach in breaches)
        remedy = " ".join(dict.fromkeys(breach.remedy for breach in breaches))
        if trace.searches > 1:
            really += f" A rule broke in {trace.broken_searches} of {trace.searches} searches."
    elif trace.always_emptied_by:
        state = "emptied"
        really = (
            f"The stage {trace.always_emptied_by} let nothing through in the last "
            f"{trace.searches} searches."
        )
        remedy = "Check what it filters on. A missing variable or field matches nothing."
    elif not final:
        state, really = "unknown", "The last stage is empty, so there is nothing to check."
        if held := [at for at, (_, size) in enumerate(trace.stages) if size]:
            really += f" The stage {trace.stages[held[-1] + 1][0]} let nothing through."
        remedy = "Trace a question that memory can answer."
    elif trace.memory_lines is None:
        state, really = (
            "unknown",
            "The memory lines in the prompt could not be told from the rest.",
        )
        remedy = "Set memory_line in its [[trace]] to a regular expression that matches them."
    else:
        state = "ok"
        really = f"The prompt holds {_entries(final)}, each from an earlier stage."
        remedy = ""
    sizes = [[name, f"{size:,}"] for name, size in trace.stages]
    blocks: list[Block] = [Table("Stages", ["stage", "entries"], sizes)]
    blocks += [Lines(breach.really, breach.examples) for breach in breaches if breach.examples]
    return trace.finding(
        state,
        says=count(len(trace.stages), "stage"),
        really=really + recorded_ago(trace.at, moment),
        facts={
            "broken": list(dict.fromkeys(breach.invariant for breach in breaches)),
            "final": final,
            "unsourced": trace.unsourced.count,
            "not_in_prompt": trace.not_in_prompt.count,
            "memory_lines": trace.memory_lines,
            "trims": list(trace.added_by_trims),
        },
        evidence=Evidence(
            says_from=trace.origin,
            really_from="the entries of each stage, and the prompt",
            blocks=blocks,
            remedy=remedy,
            command=trace.command,
        ),
    )


def recorded_ago(at: float | None, moment: Moment) -> str:
    """Nothing while it is fresh."""
    age = moment.now - at if at else 0
    return f" That was recorded {duration(age)} ago." if age >= 3600 else ""


def _breaches(trace: TraceAudit) -> Iterator[_Breach]:
    def breach(invariant: str, strays: Strays, what: str, remedy: str) -> Iterator[_Breach]:
        if strays.count:
            yield _Breach(invariant, f"{what} {_entries(strays.count)}.", remedy, strays.examples)

    remedy = "Something adds entries outside the trace. Give it a stage of its own."
    yield from breach("provenance", trace.unsourced, "No stage shows the source of", remedy)
    for name, added in trace.added_by_trims.items():
        remedy = "This stage both adds and removes entries. Split it in two."
        yield from breach("subset", added, f"The stage {name} should only trim, but added", remedy)
    remedy = "Entries get lost after the last stage. Check the code that builds the prompt."
    yield from breach("in-prompt", trace.not_in_prompt, "The prompt lacks", remedy)
    final = trace.stages[-1][1]
    if trace.memory_lines not in (None, final):
        yield _Breach(
            "line-count",
            f"The prompt has {count(trace.memory_lines or 0, 'memory line')} "
            f"for {_entries(final)}.",
            "Build the prompt's memory lines from the last stage alone.",
        )


def _entries(number: int) -> str:
    return count(number, "entry", "entries")
