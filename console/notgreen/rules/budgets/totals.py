"""The state of a cap that several files share."""

import shlex

from notgreen.model.evidence import Evidence, Table
from notgreen.model.findings import Finding
from notgreen.readings.budgets import BudgetTotal
from notgreen.rules.base import Moment
from notgreen.rules.budgets.growth import days_until_full, forecast

_REMEDIES = {
    "cut": "The files get their room in the order shown, so the last ones are cut first. "
    "Use `compact` on the row of the largest, or raise the total.",
    "warn": "Use `compact` on the rows of the largest. Move detail into files that are read only "
    "on demand.",
}


def judge_total(total: BudgetTotal, moment: Moment) -> Finding:
    starved = [share.name for share in total.shares if share.injected < share.wanted]
    days = days_until_full(total.id, "used", total.used, total.cap, moment)
    usage = f"{total.used:,} of {total.cap:,} characters"
    need = f"They have {total.used:,} characters, and the limit is {total.cap:,}."
    state, really = "ok", f"The files fit. Together they use {usage}."
    if starved:
        state, really = "truncated", f"The files do not all fit: {', '.join(starved)} lost text."
        really += f" {need}"
    elif total.overflow == "warn" and total.used > total.cap:
        state, really = "over", f"The files load whole, but crowd every session. {need}"
    elif 100 * total.used >= moment.config.budgets.near_percent * total.cap:
        state, really = "near", f"It is {100 * total.used // total.cap}% full, with {usage}."
    rows = [[share.name, f"{share.wanted:,}", f"{share.injected:,}"] for share in total.shares]
    facts = {
        "used": total.used,
        "cap": total.cap,
        "unit": "chars",
        "injected": sum(share.injected for share in total.shares),
        "starved": starved,
    }
    return total.finding(
        state,
        says="loaded",
        really=really + forecast(days),
        facts=facts | ({"days_until_full": days} if days else {}),
        cause=total.cause if state == "over" else None,
        gauge=(total.used, total.cap),
        measures={"used": total.used},
        evidence=Evidence(
            says_from=f"the files in {total.folder} are there",
            really_from=f"the files as they are now, counted in {total.counted}",
            blocks=[Table("How the room is shared", ["File", "Needs", "Gets"], rows)],
            remedy="" if state == "ok" else _REMEDIES[total.overflow],
            snippet="" if state == "ok" else total.raise_cap,
            command=f"wc -m {shlex.quote(total.folder)}/*.md",
        ),
    )
