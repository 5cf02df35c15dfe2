"""The state of a cap that several files share."""

import shlex

from notgreen.model.evidence import Evidence, Table
from notgreen.model.findings import Finding
from notgreen.readings.budgets import BudgetTotal
from notgreen.rules.base import Moment
from notgreen.rules.budgets.growth import days_until_full, forecast

_REMEDY = (
    "The total is spent in the order shown, so the last files starve first. "
    "Shorten the largest with `compact` on its row, or raise the total."
)


def judge_total(total: BudgetTotal, moment: Moment) -> Finding:
    starved = [share.name for share in total.shares if share.injected < share.wanted]
    days = days_until_full(total.id, "used", total.used, total.cap, moment)
    state, really = "ok", f"{total.used:,} / {total.cap:,}"
    if starved:
        state, really = "truncated", f"{really}: no room for all of {', '.join(starved)}"
    elif 100 * total.used >= moment.config.budgets.near_percent * total.cap:
        state, really = "near", f"{really}: {100 * total.used // total.cap}% used"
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
        gauge=(total.used, total.cap),
        measures={"used": total.used},
        evidence=Evidence(
            says_from=f"the files in {total.folder} are there",
            really_from=f"the files as they are now: {total.counted}",
            blocks=[Table("How the total is spent", ["File", "Wants", "Gets"], rows)],
            remedy="" if state == "ok" else _REMEDY,
            snippet="" if state == "ok" else total.raise_cap,
            command=f"wc -m {shlex.quote(total.folder)}/*.md",
        ),
    )
