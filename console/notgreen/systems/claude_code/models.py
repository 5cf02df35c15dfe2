"""The models that Claude Code has called. A flag can choose any, so its turns alone tell."""

import time

from notgreen.model.errors import Absent, Unreadable
from notgreen.readings.calls import call
from notgreen.readings.model_calls import ModelCall
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope
from notgreen.systems.claude_code.calls import model_calls
from notgreen.systems.claude_code.install import SYSTEM, Install
from notgreen.toolkit.models.roster import Roster
from notgreen.toolkit.models.routes import Route

_DAY = 86400
_SLOWEST_POLL = 30.0


def probes(scope: Scope, install: Install) -> list[Probe]:
    read, every = call(read_models, install), min(scope.config.refresh.poll, _SLOWEST_POLL)
    return [Probe(name="models", panes=("models",), read=read, path=install.folder, every=every)]


def read_models(scope: Scope, install: Install) -> Outcome:
    found = model_calls(scope, install)
    if not found.calls and not found.troubles:
        raise Absent("no recent session has called a model")
    roster = Roster(scope, SYSTEM, "", install.folder / "settings.json")
    by_model: dict[str, list[ModelCall]] = {}
    for each in found.calls:
        by_model.setdefault(each.model, []).append(each)
    chats = [each for each in found.calls if each.kind == "chat"]
    worked_at = max((each.at for each in chats if each.outcome == "ok"), default=0)
    for model, calls in by_model.items():
        is_latest = bool(chats) and model == chats[-1].model
        if is_latest or calls[-1].at > (scope.now or time.time()) - _DAY:
            name = model or "default model"
            user = "the latest session" if is_latest else _earlier_user(calls[-1], worked_at)
            row = roster.add(Route(subject=name, name=name), user, SYSTEM)
            row.primary_for = [SYSTEM] if is_latest else []
            roster.add_calls(row, calls, "Claude Code")
    with roster.consulting("transcripts"):
        if found.troubles:
            raise Unreadable(found.troubles[0])
    return roster.outcome()


def _earlier_user(last: ModelCall, worked_at: float) -> str:
    """Empty for a model that failed and was given up for one that works."""
    if last.kind != "chat":
        return "sub-agents"
    return "earlier sessions" if last.outcome == "ok" or last.at > worked_at else ""
