"""Coverage, not count: how far the newest covered day lies behind."""

import shlex
from datetime import date, datetime, timedelta
from typing import Any

from notgreen.model.evidence import Block, Calendar, Evidence
from notgreen.model.findings import Finding
from notgreen.readings.recall import Coverage, DailyNotes, JournalDays
from notgreen.rules.base import Moment
from notgreen.text.wording import count

CALENDAR_DAYS = 56
_SOURCES = {
    "name": "the dates in the names under {}",
    "manifest": "the covered dates in {}",
    "mtime": "the modification times under {} (copying a file resets them)",
}
_NOTES_RULE = "- Before a conversation ends, add its decisions to memory/YYYY-MM-DD.md for today."


def judge_journal(journal: JournalDays, moment: Moment) -> Finding:
    coverage, today = journal.coverage, _today(moment)
    evidence = _evidence(coverage, today, _overdue_days(coverage, today, journal.every_days))
    if coverage.days:
        gap = max((today - coverage.days[-1]).days, 0)
        stale = gap > journal.every_days + journal.grace_days
        behind = f"{count(gap, 'day')} behind" if stale else "up to date"
        dated = "was changed on" if coverage.dated_by == "mtime" else "is for"
        really = f"The journal is {behind}. Its newest entry {dated} {coverage.days[-1]}."
    else:
        gap, stale, really = None, True, "The journal has no entry for today or any earlier day."
    if stale:
        evidence.remedy = (
            "Find the job that writes here, and run it. The Jobs pane may show why it stopped."
        )
    return journal.finding(
        "stale" if stale else "ok",
        says=count(coverage.entries, "entry", "entries"),
        really=really,
        facts=_facts(coverage, gap),
        measures={} if gap is None else {"gap_days": gap},
        evidence=evidence,
    )


def judge_daily_notes(notes: DailyNotes, moment: Moment) -> Finding:
    limits, coverage, today = moment.config.journals, notes.coverage, _today(moment)
    says = count(coverage.entries, "note")
    if not coverage.days:
        really = "This agent keeps no daily notes."
        return notes.finding("unused", says=says, really=really, facts=_facts(coverage, None))
    newest = coverage.days[-1]
    since = [prompts for day, prompts in notes.prompts.items() if day > newest]
    evidence = _evidence(coverage, today, sorted(notes.prompts.keys() - set(coverage.days)))
    state, really = "ok", f"The newest note is for {newest}."
    if len(since) > limits.max_gap_days and sum(since) >= limits.min_prompts:
        if len(coverage.days) >= limits.min_notes:
            state = "stale"
            really = f"The agent wrote no note in {count(len(since), 'day')} of use. {really}"
            evidence.remedy = (
                f"The agent writes a note only when told to. Put this near the top of "
                f"{notes.rules_file}, and check in Budgets that it reaches the prompt."
            )
            evidence.snippet = _NOTES_RULE
        else:
            state, really = "unused", f"There are too few notes to expect one every day. {really}"
    elif since and (today - newest).days > 1:
        really += f" {count(sum(since), 'prompt')} on {count(len(since), 'day')} came after it."
    elif (today - newest).days > 1:
        really += " Nobody has written to the agent since."
    return notes.finding(
        state,
        says=says,
        really=really,
        facts=_facts(coverage, len(since))
        | {"calendar_days": max((today - newest).days, 0), "prompts_since": sum(since)},
        measures={"gap_days": len(since)},
        evidence=evidence,
    )


def _today(moment: Moment) -> date:
    return datetime.fromtimestamp(moment.now).astimezone().date()


def _overdue_days(coverage: Coverage, today: date, every_days: int) -> list[date]:
    """The calendar's days on which an entry was due and none had come."""
    covered, overdue = set(coverage.days), []
    start = today - timedelta(CALENDAR_DAYS - 1)
    last = max((day for day in coverage.days if day < start), default=None)
    for day in (start + timedelta(offset) for offset in range(CALENDAR_DAYS)):
        if day in covered:
            last = day
        elif last and (day - last).days >= every_days:
            overdue.append(day)
    return overdue


def _facts(coverage: Coverage, gap: int | None) -> dict[str, Any]:
    return {
        "newest": coverage.days[-1].isoformat() if coverage.days else None,
        "gap_days": gap,
        "entries": coverage.entries,
        "dated_by": coverage.dated_by,
    }


def _evidence(coverage: Coverage, today: date, missing: list[date]) -> Evidence:
    blocks: list[Block] = []
    if coverage.days:
        first = max(coverage.days[0], today - timedelta(CALENDAR_DAYS - 1))
        covered, missed = (
            [day for day in days if first <= day <= today] for days in (coverage.days, missing)
        )
        blocks.append(Calendar("Days covered", first, today, covered, missed))
    origin = shlex.quote(coverage.origin)
    listings = {
        "name": f"find {origin} -type f | sort | tail",
        "manifest": f"tail {origin}",
        "mtime": f"ls -lt {origin} | head",
    }
    return Evidence(
        says_from=coverage.origin,
        really_from=_SOURCES[coverage.dated_by].format(coverage.origin),
        blocks=blocks,
        command=listings[coverage.dated_by],
    )
