"""Memory that nothing writes to, and memory that nothing reads."""

import shlex

from notgreen.config.recall import Capture
from notgreen.model.evidence import Evidence, Table
from notgreen.model.findings import Finding, instant
from notgreen.readings.recall import ObservationFlow, SearchHabit
from notgreen.rules.base import Moment
from notgreen.text.wording import count, local_time

_SEARCH_RULE = "- Run memory_search before you answer about past work, and before you ask again."
_NEWEST_ROWS = (
    "SELECT 'prompt', max(created_at) FROM user_prompts"
    " UNION ALL SELECT 'observation', max(created_at) FROM observations"
)


def judge_observations(flow: ObservationFlow, moment: Moment) -> Finding:
    limits, prompts = moment.config.capture, sum(flow.prompts_since.values())
    enough = limits.prompts_with_summaries if flow.summaries_since else limits.prompts
    last = local_time(flow.last_observation) if flow.last_observation else ""
    if prompts >= enough and flow.prompts_lasted >= limits.lasting:
        state = "not-capturing"
        really = (
            f"{count(prompts, 'prompt')} and no observation {f'since {last}' if last else 'ever'}"
        )
    elif flow.failures >= limits.failures:
        state, really = "not-capturing", f"its observer failed {flow.failures:,} times in a row"
    elif flow.hook_failed_at:
        state = "not-capturing"
        really = f"a hook failed at {local_time(flow.hook_failed_at)}, and nothing came since"
    elif last:
        state, really = "ok", f"last observation {last}; {count(prompts, 'prompt')} since"
    else:
        state, really = "unused", f"no observation yet, after {count(prompts, 'prompt')}"
    broken = state == "not-capturing"
    projects = [[project, f"{number:,}"] for project, number in flow.prompts_since.items()]
    table = Table("Prompts since the last observation", ["project", "prompts"], projects)
    remedy = (
        f"A model writes the observations. The newest log in {flow.logs_folder} says why it does "
        "not: mend that (a login, a quota, a missing command), then restart the worker."
    )
    if flow.hook_failed_at:
        remedy = (
            f"A hook was given no input; {flow.logs_folder}/runner-errors.log has the "
            f"details. If the next prompt does not clear this, upgrade {flow.system}."
        )
    return flow.finding(
        state,
        says="enabled",
        really=really,
        quote=flow.error if broken else "",
        facts={
            "prompts_since": prompts,
            "last_observation": flow.last_observation
            and instant(flow.last_observation).isoformat(),
            "observer_failures": flow.failures,
        },
        cause=flow.worker_id if broken else None,
        measures={"prompts_since": prompts},
        evidence=Evidence(
            says_from="prompts reach the worker, so its hooks are on",
            really_from=f"{flow.database}: user_prompts against observations",
            blocks=[table] if projects else [],
            remedy=remedy if broken else "",
            command=shlex.join(["sqlite3", "-readonly", flow.database, _NEWEST_ROWS]),
        ),
    )


def _goes_unsearched(habit: SearchHabit, limits: Capture) -> bool:
    prompts, days = sum(habit.prompts.values()), len(habit.prompts)
    if habit.told_to:
        enough = prompts >= limits.unsearched_prompts and days >= limits.unsearched_days
        return enough and not habit.searches
    # With no rule, only a habit of its own shows that it needs none.
    enough = prompts >= limits.untold_prompts and days >= limits.untold_days
    return enough and habit.searches * limits.unsearched_prompts < prompts


def judge_searches(habit: SearchHabit, moment: Moment) -> Finding:
    prompts = sum(habit.prompts.values())
    seen = count(prompts, "prompt" if habit.whole else "recent prompt")
    evidence = Evidence(
        says_from="the agent's memory index",
        really_from=f"tool calls in {habit.transcripts}",
        command=habit.command,
    )
    found = count(habit.searches, "search", "searches") if habit.searches else "no search"
    if habit.unrecorded or not _goes_unsearched(habit, moment.config.capture):
        state, really = "ok", f"{found} in {seen}"
        if not habit.searches and habit.unrecorded:
            state, really = "unused", f"searches by {habit.unrecorded} are not recorded"
        elif not habit.searches:
            state, really = "unused", f"{really}: too little use to tell"
    else:
        state, really = "never-searched", f"{found} in {seen} on {count(len(habit.prompts), 'day')}"
        if habit.told_to:
            evidence.remedy = (
                f"{habit.rules_file} tells it to search, to no effect. See in Budgets that the "
                "rule is not cut, and in the tools settings that memory_search is allowed."
            )
        else:
            really += "; no workspace rule tells it to"
            evidence.remedy = f"Put this near the top of {habit.rules_file}."
            evidence.snippet = _SEARCH_RULE
    return habit.finding(
        state,
        says=count(habit.chunks, "chunk"),
        really=really,
        facts={
            "searches": habit.searches,
            "prompts": prompts,
            "days": len(habit.prompts),
            "has_rule": habit.told_to,
        },
        evidence=evidence,
    )
