"""What is configured, beside what the server lists and how it answered."""

import shlex
from collections.abc import Mapping

from notgreen.model.evidence import Block, Evidence, Pairs, Table
from notgreen.rules.base import Trouble
from notgreen.rules.models.case import Case
from notgreen.rules.models.track_record import how
from notgreen.text.wording import local_time

MOST_SHOWN = 40
_TURNS_SHOWN = 10


def evidence_of(case: Case, shown: Trouble) -> Evidence:
    model, listing, trial = case.model, case.listing, case.trial
    configured = {
        "asked for as": model.name,
        "server": model.server,
        "window needed": model.window and f"{model.window:,} tokens",
        "used by": ", ".join(model.used_by[:MOST_SHOWN]) or "no agent, job or pinned session",
        "login": model.login and model.login.name,
        "last success": model.last_success and local_time(model.last_success),
    }
    blocks: list[Block] = [_pairs("Configured", configured)]
    if turns := model.turns[-_TURNS_SHOWN:]:
        rows = [[local_time(turn.at), turn.user, how(turn), turn.error] for turn in turns]
        blocks.append(Table("Recent turns", ["ended", "for", "outcome", "error"], rows))
    if listing and listing.models:
        rows = [
            [each.name, each.status, f"{each.window:,}" if each.window else "", each.weights]
            for each in listing.models[:MOST_SHOWN]
        ]
        columns = ["model", "status", "window", "weights"]
        blocks.append(Table("Served", columns, rows))
    if trial:
        tried = {
            "outcome": trial.outcome,
            "took": f"{trial.seconds:.1f}s",
            "answered as": trial.answered_as,
            "tools": trial.tools,
        }
        blocks.append(_pairs("A test question", tried))
    return Evidence(
        says_from=model.origin,
        really_from=_measured_at(case, shown),
        blocks=blocks,
        remedy=shown.remedy,
        snippet=shown.snippet,
        command=shlex.join(["curl", "-s", listing.url]) if listing else "",
    )


def _measured_at(case: Case, shown: Trouble) -> str:
    if case.model.login and shown.state.startswith("login-"):
        return case.model.login.origin
    if case.listing and shown.state not in ("refused", "erroring", "falling-back"):
        return case.listing.url
    return "the turns that really ran" if case.model.turns or case.model.takeovers else ""


def _pairs(title: str, values: Mapping[str, object]) -> Pairs:
    return Pairs(title, [(label, str(value)) for label, value in values.items() if value])
