"""Judges models: what is configured against what is served, and against the turns that ran."""

from collections.abc import Iterator

from msgspec.structs import replace

from notgreen.model.evidence import Evidence
from notgreen.model.findings import Finding
from notgreen.model.panes import STATES
from notgreen.readings.model_turns import EndingLogin
from notgreen.readings.models import ConfiguredModel, Listing, Trial, UnreadStore
from notgreen.rules.base import Moment, Readings, Trouble, worst
from notgreen.rules.models.case import Case
from notgreen.rules.models.causes import point_to_leaders
from notgreen.rules.models.evidence import MOST_SHOWN, evidence_of
from notgreen.rules.models.fallbacks import fallback_troubles, is_dead
from notgreen.rules.models.logins import iso, login_facts, outlived_logins, spare_logins
from notgreen.rules.models.serving import LOADING
from notgreen.rules.models.track_record import falling_back, keys_restored, without_stand_in


def judge(readings: Readings, moment: Moment) -> Iterator[Finding]:
    listings = {(e.system, e.place, e.owner, e.subject): e for e in readings.of(Listing)}
    trials = {trial.id: trial for trial in readings.of(Trial)}
    models = readings.of(ConfiguredModel)
    restored, outlived = keys_restored(models), outlived_logins(models)
    cases: dict[str, Case] = {}
    for model in models:
        if model.login and model.login.id in outlived:
            model = replace(model, login=None)
        listing = listings.get((model.system, model.place, model.owner, model.server))
        case = Case(model, listing, trials.get(model.id), restored.get(model.account, 0), moment)
        if listing or model.unasked or len(case.troubles) > 1:  # any other is still being asked
            cases[model.id] = case
    troubles = {name: _troubles(case, cases, moment) for name, case in cases.items()}
    shown = {name: worst("models", found) for name, found in troubles.items()}
    point_to_leaders((case, shown[name]) for name, case in cases.items())
    for name, case in cases.items():
        yield _finding(case, shown[name], troubles[name], moment)
    with_a_row = {
        case.model.login.id
        for name, case in cases.items()
        if case.model.login and any(each.state.startswith("login-") for each in troubles[name])
    }
    yield from spare_logins(readings.of(EndingLogin), with_a_row, moment)
    yield from map(_unread, readings.of(UnreadStore))


def _troubles(case: Case, cases: dict[str, Case], moment: Moment) -> list[Trouble]:
    if not case.model.used_by:
        return [Trouble("unused", f"Nothing is set to use it. {case.troubles[0].really}")]
    taken_over = falling_back(case.model, is_dead(case))
    return [*case.troubles, *taken_over, *fallback_troubles(case, cases, moment)]


def _unread(store: UnreadStore) -> Finding:
    cause = None
    if store.read_by:
        pane, probe = store.read_by
        cause = f"{pane}/source/{store.source.rpartition('/')[0]}/{probe}"
    evidence = Evidence(remedy="Models that are named only there are not checked meanwhile.")
    return store.finding("unknown", says="", really=store.reason, cause=cause, evidence=evidence)


def _finding(case: Case, shown: Trouble, troubles: list[Trouble], moment: Moment) -> Finding:
    model, listing, trial = case.model, case.listing, case.trial
    answered = listing is not None and not listing.trouble
    facts = {
        "served": [each.name for each in listing.models] if listing and answered else None,
        "server": model.server or None,
        "kind": listing.kind if listing and answered else None,
        "window": model.window,
        "served_window": case.serving.window,
        "used_by": model.used_by[:MOST_SHOWN],
        "primary_for": model.primary_for,
        "last_success": iso(model.last_success),
        "failed_turns": len(case.record.failures),
        "error": next((turn.error or None for turn in reversed(case.record.failures)), None),
        "answered_by": next((each.fallback for each in model.takeovers), None),
        "no_stand_in_for": without_stand_in(model),
        "agents": model.agents,
        **login_facts(model.login),
    }
    really = shown.really
    if trial and trial.outcome == "answered" and shown.state == "ok":
        really += f" It answered in {trial.seconds:.1f} s."
    if shown.state != "falling-back" and any(each.state == "falling-back" for each in troubles):
        really += f" {facts['answered_by']} answers in its place."
    loading = case.serving.loading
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
        measures={LOADING: float(loading)} if loading or was_loading else None,
        evidence=evidence_of(case, shown),
    )
