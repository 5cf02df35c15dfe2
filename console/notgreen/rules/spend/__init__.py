"""Judges what each agent used in the last 24 hours: against a limit, and against its own habit."""

from collections.abc import Iterator
from statistics import median
from typing import Any

from notgreen.config.spend import Spend
from notgreen.model.evidence import Evidence
from notgreen.model.findings import Finding
from notgreen.readings.spend import Usage
from notgreen.rules.base import Moment, Readings, Trouble, worst
from notgreen.rules.spend.evidence import blocks, called, per_day, share
from notgreen.text.amounts import dollars, rounded
from notgreen.text.wording import count

_WEEK = 7
_LOOK = "The details list the jobs and chats that used most."


def judge(readings: Readings, moment: Moment) -> Iterator[Finding]:
    for usage in readings.of(Usage):
        yield moment.judged(_finding, usage)


def _finding(usage: Usage, moment: Moment) -> Finding:
    limits = moment.config.spend
    today, limit = usage.days[-1], limits.agent_limits.get(usage.subject, limits.daily_limit)
    usual = _usual_cost(usage, limits)
    found = list(_troubles(usage, limits, limit, usual))
    shown = worst("spend", found) if found else _untroubled(usage, limit)
    gauge: tuple[float, float] | None = None
    if limit and today.cost is not None:
        gauge = round(today.cost, 4), limit
    if limits.daily_tokens and (not gauge or today.tokens > limits.daily_tokens):
        gauge = today.tokens, limits.daily_tokens
    measures = {"tokens": float(today.tokens)}
    if any(day.cost is not None for day in usage.days):
        measures = {"cost": round(today.cost or 0, 4), **measures}
    if today.cost is None and today.calls:
        measures.pop("cost", None)
    remedies = [each.remedy for each in (shown, *found)]
    if usage.no_price_table:
        remedies.append("For list prices, install notgreen with its extra: notgreen[prices].")
    is_known = shown.state != "unknown"
    return usage.finding(
        shown.state,
        says="no limit" if limit is None else f"limit {dollars(limit)}",
        really=shown.really,
        quote=usage.troubles[0] if usage.troubles else "",
        also=[each.state for each in found],
        facts=_facts(usage, limit, usual) if is_known else None,
        gauge=gauge if is_known else None,
        measures=measures if is_known else None,
        evidence=Evidence(
            says_from="[spend] in notgreen's config",
            really_from=usage.store,
            blocks=blocks(usage),
            remedy=" ".join(dict.fromkeys(filter(None, remedies))),
        ),
    )


def _usual_cost(usage: Usage, limits: Spend) -> float | None:
    """None while too little is known. A day whose calls have no price is no day of zero."""
    earlier = usage.days[:-1][::-1][: usage.days_known]
    week = [day.cost or 0 for day in earlier[:_WEEK] if day.cost is not None or not day.calls]
    if len(week) < limits.runaway_history:
        return None
    # An agent that rests on most days is measured against the days on which it works.
    working = [day.cost for day in earlier if day.cost]
    return median(week) or (median(working) if working else 0)


def _troubles(
    usage: Usage, limits: Spend, limit: float | None, usual: float | None
) -> Iterator[Trouble]:
    name, today = usage.subject, usage.days[-1]
    if not usage.spenders:
        return
    cost = today.cost or 0
    spent, culprit = f"{name} cost {_cost(usage)} in 24 hours", _culprit(usage)
    if limit is not None and cost > limit:
        really = f"{spent}, over its limit of {dollars(limit)}.{culprit}"
        yield Trouble("over-budget", really, f"{_LOOK} Slow one down, or raise the limit.")
    elif limits.daily_tokens and today.tokens > limits.daily_tokens:
        used = f"{name} used {today.tokens:,} tokens in 24 hours"
        really = f"{used}, over its limit of {limits.daily_tokens:,}.{culprit}"
        yield Trouble("over-budget", really, f"{_LOOK} Slow one down, or raise the limit.")
    if usual is not None and cost > limits.runaway_over and cost >= limits.runaway_times * usual:
        habit = f"a usual day costs {dollars(usual)}" if usual else "it usually costs nothing"
        remedy = f"{_LOOK} Look for a loop, a new job or a change of model."
        yield Trouble("runaway", f"{spent}, and {habit}.{culprit}", remedy)
    if (wasted := usage.idle.cost or 0) > limits.idle_over:
        idlest = max(usage.spenders, key=lambda each: each.idle.cost or 0)
        really = (
            f"{name} spent {dollars(wasted)} in 24 hours on runs that delivered nothing, "
            f"above all {called(idlest)}."
        )
        if (daily := per_day(idlest)) and daily.cost and daily.cost > 2 * (idlest.used.cost or 0):
            really += f" On its schedule that will cost {dollars(daily.cost)} a day."
        remedy = (
            f"Run {called(idlest)} less often, or on a cheaper model. "
            "If its work is worth that, raise spend.idle_over."
        )
        yield Trouble("idle-burn", really, remedy)


def _culprit(usage: Usage) -> str:
    top = usage.spenders[0]
    return f" {share(top, usage.days[-1]):.0%} went to {called(top)}."


def _cost(usage: Usage) -> str:
    amount = dollars(usage.days[-1].cost or 0)
    if amount.startswith("under"):
        return amount
    if usage.unpriced or usage.troubles:
        return f"at least {amount}"
    return f"about {amount}" if usage.estimates else amount


def _untroubled(usage: Usage, limit: float | None) -> Trouble:
    name, today = usage.subject, usage.days[-1]
    if usage.troubles:
        really = f"What {name} used is not known, because some of its records cannot be read."
        return Trouble("unknown", really, "Make them readable. The cause is above.")
    if not today.calls and not today.tokens:
        failed = f" {count(usage.failed, 'call')} failed." if usage.failed else ""
        return Trouble("unused", f"{name} used no tokens in the last 24 hours.{failed}")
    if not today.tokens:
        calls = count(today.calls, "call")
        return Trouble("ok", f"{name} made {calls} in 24 hours. Its provider reports no tokens.")
    tokens = f"{rounded(today.tokens)} tokens"
    if today.cost is not None:
        really = f"{name} cost {_cost(usage)} in 24 hours, for {tokens}."
    else:
        paid_for = ", on a subscription" if not usage.unpriced else ""
        really = f"{name} used {'about ' * bool(usage.estimates)}{tokens} in 24 hours{paid_for}."
    if usage.unpriced:
        really += f" No price is known for {', '.join(usage.unpriced)}."
    top = usage.spenders[0]
    if top.kind in ("job", "heartbeat") and share(top, today) > 0.5:
        really += _culprit(usage)
    remedy = ""
    if limit is not None and (usage.unpriced or usage.subscribed):
        remedy = "A limit in dollars covers only calls with a price; spend.daily_tokens covers all."
    return Trouble("ok", really, remedy)


def _facts(usage: Usage, limit: float | None, usual: float | None) -> dict[str, Any]:
    today = usage.days[-1]
    return {
        "tokens": today.tokens,
        "cost": _exact(today.cost),
        "unpriced": usage.unpriced,
        "by_kind": usage.by_kind,
        "calls": today.calls,
        "input": today.input,
        "output": today.output,
        "cache_read": today.cache_read,
        "cache_write": today.cache_write,
        "subscription": usage.subscribed,
        "estimated": bool(usage.estimates),
        "idle_cost": _exact(usage.idle.cost),
        "usual_cost": _exact(usual),
        "limit": limit,
        "top": [
            {
                "name": each.name,
                "kind": each.kind,
                "calls": each.used.calls,
                "tokens": each.used.tokens,
                "cost": _exact(each.used.cost),
            }
            for each in usage.spenders
        ],
    }


def _exact(cost: float | None) -> float | None:
    """Without the noise that adding floats leaves."""
    return None if cost is None else round(cost, 10)
