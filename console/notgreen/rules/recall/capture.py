"""Memory that nothing writes to, and memory that nothing reads."""

import shlex

from notgreen.config.recall import Capture
from notgreen.model.evidence import Evidence, Table
from notgreen.model.findings import Finding, instant
from notgreen.model.pages import MEMORY_OF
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
    newest = f"The last observation is from {last}." if last else "There is no observation yet."
    if prompts >= enough and flow.prompts_lasted >= limits.lasting:
        state = "not-capturing"
        really = f"No memory was written for {count(prompts, 'prompt')}. {newest}"
    elif flow.failures >= limits.failures:
        state = "not-capturing"
        really = f"Writing memories has failed {count(flow.failures, 'time')} in a row."
    elif flow.hook_failed_at:
        state = "not-capturing"
        really = f"Nothing has arrived since a hook failed at {local_time(flow.hook_failed_at)}."
    elif last:
        state, really = "ok", newest
        really += f" {count(prompts, 'prompt')} came after it." if prompts else ""
    else:
        state, really = "unused", f"There is no observation yet, after {count(prompts, 'prompt')}."
    broken = state == "not-capturing"
    projects = [[project, f"{number:,}"] for project, number in flow.prompts_since.items()]
    table = Table("Prompts since the last observation", ["project", "prompts"], projects)
    remedy = (
        f"The newest log in {flow.logs_folder} says why the model writes no observations. It is "
        "often a login, a quota or a missing command. Fix that, and restart the worker."
    )
    if flow.hook_failed_at:
        remedy = (
            f"A hook was given no input. {flow.logs_folder}/runner-errors.log has the "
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
            MEMORY_OF: flow.memory_of,
        },
        cause=flow.worker_id if broken else None,
        measures={"prompts_since": prompts},
        evidence=Evidence(
            says_from="prompts reach the worker, so its hooks are on",
            really_from=f"{flow.database}: user_prompts, compared with observations",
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
    times = f"searched its notes {count(habit.searches, 'time')}"
    found = f"The agent {times if habit.searches else 'never searched its notes'} in {seen}"
    if habit.unrecorded or not _goes_unsearched(habit, moment.config.capture):
        state, really = "ok", f"{found}."
        if not habit.searches and habit.unrecorded:
            state, really = "unused", f"Searches by {habit.unrecorded} are not recorded."
        elif not habit.searches:
            state, really = "unused", f"It is too early to tell. {really}"
    else:
        state, really = "never-searched", f"{found} on {count(len(habit.prompts), 'day')}."
        if habit.told_to:
            evidence.remedy = (
                f"{habit.rules_file} already tells it to search. Check in Budgets that this rule "
                "is not cut off, and in its tool settings that memory_search is allowed."
            )
        else:
            really += " No workspace file tells it to search."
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
