"""Judges models: what is configured against what is served."""

from collections.abc import Iterator

from notgreen.model.evidence import Evidence
from notgreen.model.findings import Finding
from notgreen.model.panes import STATES
from notgreen.readings.models import ConfiguredModel, Listing, Trial, UnreadStore
from notgreen.rules.base import Moment, Readings, Trouble, worst
from notgreen.rules.models.evidence import MOST_SHOWN, evidence_of
from notgreen.rules.models.fallbacks import fallback_troubles
from notgreen.rules.models.serving import LOADING, Case


def judge(readings: Readings, moment: Moment) -> Iterator[Finding]:
    listings = {(e.system, e.place, e.owner, e.subject): e for e in readings.of(Listing)}
    trials = {trial.id: trial for trial in readings.of(Trial)}
    cases: dict[str, Case] = {}
    for model in readings.of(ConfiguredModel):
        listing = listings.get((model.system, model.place, model.owner, model.server))
        if listing or model.unasked or model.cooldowns:  # any other is still being asked
            cases[model.id] = Case(model, listing, trials.get(model.id), moment)
    outages = _outages(list(cases.values()))
    for case in cases.values():
        troubles = [*case.troubles, *fallback_troubles(case, cases, moment)]
        if not case.model.used_by:
            troubles = [Trouble("unused", f"nothing uses it; {troubles[0].really}")]
        shown = worst("models", troubles)
        first = outages.get(case.model.server, case.model.id)
        if shown.state == "unreachable" and first != case.model.id:
            shown.cause = first
        yield _finding(case, shown, troubles, moment)
    yield from map(_unread, readings.of(UnreadStore))


def _unread(store: UnreadStore) -> Finding:
    cause = None
    if store.read_by:
        pane, probe = store.read_by
        cause = f"{pane}/source/{store.source.rpartition('/')[0]}/{probe}"
    evidence = Evidence(remedy="A model that only this store names is not checked until it reads.")
    return store.finding("unknown", says="", really=store.reason, cause=cause, evidence=evidence)


def _outages(cases: list[Case]) -> dict[str, str]:
    """For each server that is down, the one row that stands for all of its models."""
    down = [
        case.model
        for case in cases
        if case.troubles[0].state == "unreachable" and case.listing and case.listing.trouble
    ]
    down.sort(key=lambda model: (bool(model.fallbacks), len(model.used_by), model.id))
    return {model.server: model.id for model in down if model.used_by}


def _finding(case: Case, shown: Trouble, troubles: list[Trouble], moment: Moment) -> Finding:
    model, listing, trial = case.model, case.listing, case.trial
    answered = listing is not None and not listing.trouble
    facts = {
        "served": [each.name for each in listing.models] if listing and answered else None,
        "server": model.server or None,
        "kind": listing.kind if listing and answered else None,
        "window": model.window,
        "served_window": case.window,
        "used_by": model.used_by[:MOST_SHOWN],
    }
    really = shown.really
    if trial and trial.outcome == "answered" and shown.state == "ok":
        really += f"; answered in {trial.seconds:.1f}s"
    tried = trial and {
        "trial": trial.outcome,
        "seconds": trial.seconds,
        "tools": trial.tools or None,
    }
    was_loading = any(value for _, value in moment.past.series(model.id, LOADING)[-1:])
    return model.finding(
        shown.state,
        says="HTTP 200" if answered else "configured",
        really=really,
        also={e.state for e in troubles if STATES["models"][e.state] not in ("ok", "idle")},
        facts=facts | (tried or {}),
        quote=shown.quote,
        cause=shown.cause,
        measures={LOADING: float(case.loading)} if case.loading or was_loading else None,
        evidence=evidence_of(case, shown),
    )
