"""The extractor's decisions in a trace, and the page that shows them."""

from msgspec import Struct

from notgreen.access.shapes import shaped
from notgreen.config.recall import Trace
from notgreen.model.pages import Page, Part
from notgreen.readings.recall import Decisions
from notgreen.systems.own_config.recall.trace_records import Records, time_of
from notgreen.text.wording import count, local_time, one_line, sentence

_MOST_JUDGED = 500


class Gate(Struct):
    name: str
    passed: bool
    detail: str | None = None


class Decision(Struct, kw_only=True):
    text: str
    kept: bool
    at: str | None = None
    gates: list[Gate] | None = None
    labels: dict[str, float | None] | None = None
    winner: str | None = None
    importance: float | str | None = None
    lifetime: float | str | None = None
    stored: str | None = None
    reason: str | None = None
    error: str | None = None

    @property
    def has_failed(self) -> bool:
        return bool(self.error) and not self.kept


def recent_decisions(records: Records, trace: Trace) -> list[Decision]:
    """Newest first."""
    newest = records.decisions[: -max(_MOST_JUDGED, trace.min_decisions) - 1 : -1]
    return shaped(newest, list[Decision], f"{records.origin}: {trace.decisions}")


def tally(decisions: list[Decision], trace: Trace) -> Decisions:
    made = [each for each in decisions if not each.has_failed]
    labelled = [each for each in made if each.labels]
    return Decisions(
        kept=sum(each.kept for each in made),
        rejected=sum(not each.kept for each in made),
        failed=len(decisions) - len(made),
        failing=next(
            (n for n, each in enumerate(decisions) if not each.has_failed), len(decisions)
        ),
        labelled=len(labelled),
        labelled_and_kept=sum(each.kept for each in labelled),
        enough=trace.min_decisions,
        at=time_of(decisions[0].at),
    )


def write_page(records: Records, trace: Trace) -> Page:
    page = Page(title=f"What was kept: {trace.name}", source=records.origin)
    if not records.decisions:
        page.notes = ["This trace holds no decision of an extractor."]
        return page
    decisions = recent_decisions(records, trace)
    counted = tally(decisions, trace)
    page.parts = list(map(_decision, decisions))
    page.notes = [
        f"It kept {counted.kept:,} of {count(len(decisions), 'candidate')}. The newest is first."
    ]
    if counted.keeps_everything:
        page.notes.insert(0, "The extractor never rejects anything.")
    elif counted.always_has_a_winner:
        page.notes.insert(0, "Only the gates reject anything. Whatever gets a label is kept.")
    return page


def _decision(decision: Decision) -> Part:
    at = time_of(decision.at)
    when = f"Decided at {local_time(at)}." if at else ""
    part = Part(name=one_line(decision.text, 80) or "(empty)", text=decision.text)
    part.parts = [*map(_gate, decision.gates or ()), *_labels(decision)]
    if decision.has_failed:
        part.status, part.verdict, why = "failed", "fail", f"It failed: {decision.error}"
    elif decision.kept:
        part.status, part.verdict, why = "kept", "ok", _terms(decision)
        stored = decision.stored or ""
        note = "" if stored else "The trace does not say what was stored."
        part.parts.append(
            Part(name="Stored text", size=len(stored) or None, note=note, text=stored)
        )
    else:
        part.status, why = "rejected", _why_rejected(decision)
    part.note = f"{sentence(why)} {when}".strip()
    return part


def _terms(decision: Decision) -> str:
    terms = {"importance": decision.importance, "lifetime": decision.lifetime}
    told = [f"{name} {plain(value)}" for name, value in terms.items() if value is not None]
    kept = f"Kept as {decision.winner}" if decision.winner else "Kept"
    return f"{kept}, with {' and '.join(told)}" if told else kept


def _why_rejected(decision: Decision) -> str:
    if decision.reason:
        return decision.reason
    if closed := [gate.name for gate in decision.gates or () if not gate.passed]:
        return f"The gate {closed[0]} stopped it"
    if decision.labels:
        return f"The label {decision.winner} won" if decision.winner else "No label won"
    return "The trace does not say why"


def _gate(gate: Gate) -> Part:
    return Part(
        name=f"Gate {gate.name}",
        status="passed" if gate.passed else "stopped it",
        verdict="ok" if gate.passed else "note",
        note=gate.detail or "",
    )


def _labels(decision: Decision) -> list[Part]:
    scores = decision.labels or {}
    unscored = [name for name, score in scores.items() if score is None]
    ranked = sorted(
        (name for name in scores if name not in unscored), key=lambda n: -(scores[n] or 0)
    )
    return [
        Part(
            name=f"Label {name}: {'no score' if name in unscored else plain(scores[name])}",
            status="won" if name == decision.winner else "lost",
            verdict="ok" if name == decision.winner else "idle",
        )
        for name in (*ranked, *unscored)
    ]


def plain(value: object) -> str:
    """A score, without the digits that nobody reads."""
    is_fraction = isinstance(value, float) and abs(value) < 1000
    return f"{value:.3g}" if is_fraction else str(value).removesuffix(".0")
