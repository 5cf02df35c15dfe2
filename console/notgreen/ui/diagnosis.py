"""A diagnosis in Markdown, to paste into a bug report or give to a coding agent."""

import platform
import re
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from notgreen import __version__
from notgreen.model.box import Box
from notgreen.model.errors import Absent, Unreadable
from notgreen.model.events import Events
from notgreen.model.evidence import Lines
from notgreen.model.findings import Finding, Report, tally
from notgreen.model.naming import full_name, name_of_agent
from notgreen.model.panes import spec_of
from notgreen.text.wording import count, local_time, one_line
from notgreen.ui.anonymity import anonymous
from notgreen.ui.drawing.bars import counts
from notgreen.ui.drawing.evidence import draw_evidence, whereabouts
from notgreen.ui.drawing.lines import text_of
from notgreen.ui.listing import by_cause

_UNWRAPPED = 10_000
_MOST_IN_FULL = 10
_MOST_LOG_LINES = 30
_MOST_EVENTS = 40
_EVENTS_OF_THE_LAST = 7 * 86400
_PREFACE = (
    "Secrets, names of users and hosts, home folders and chat ids are masked, and the text of "
    "memory files is left out. Logs can hold anything, so read it before you post it."
)


async def diagnosis(box: Box, row: Finding | None = None) -> str:
    """Of that row and what explains it, or else of every alarm."""
    report = box.report
    rows = (
        _with_causes(row, report)
        if row
        else by_cause([r for r in report.findings if r.alarming])[0]
    )
    parts = [_section("Versions", _versions(report)), _section("Agents", _agents(report))]
    for each in rows[:_MOST_IN_FULL]:
        title = f"{each.verdict.upper()} in {_plain(each.pane)}: {_plain(each.state)}"
        parts.append(_section(title, _evidence(each, report)))
        if each.has_logs:
            parts.append(_section("Its log", await _log(box, each), level=3))
    others = [f"{other.id}: {other.really}" for other in rows[_MOST_IN_FULL:]]
    parts.append(_section("Other alarms", others))
    found = await box.events(report.at.timestamp() - _EVENTS_OF_THE_LAST)
    parts.append(_section("Timeline of the last 7 days", _timeline(found, rows if row else None)))
    summary = f"At {report.at:%Y-%m-%d %H:%M} UTC: {text_of(counts(tally(report.findings)))}."
    sections = (_fenced(part, report) for part in parts if part[1])
    return "\n\n".join(["# Diagnosis by notgreen", f"{summary} {_PREFACE}", *sections]) + "\n"


def _section(title: str, lines: Iterable[str], level: int = 2) -> tuple[str, str]:
    return f"{'#' * level} {title}", "\n".join(line.rstrip() for line in lines).strip("\n")


def _fenced(section: tuple[str, str], report: Report) -> str:
    """The fence is longer than any in the text, so that none of it is read as Markdown."""
    title, text = section[0], anonymous(section[1], report)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{title}\n\n{fence}text\n{text}\n{fence}"


def _plain(name: str) -> str:
    return re.sub(r"[^\w-]", " ", name)


def _with_causes(row: Finding, report: Report) -> list[Finding]:
    rows, by_id = [row], {each.id: each for each in report.findings}
    while (cause := by_id.get(rows[-1].cause or "")) and all(r.id != cause.id for r in rows):
        rows.append(cause)
    return rows


def _versions(report: Report) -> list[str]:
    system = f"{platform.system()} {platform.release()} {platform.machine()}"
    lines = [f"notgreen {__version__}, on Python {platform.python_version()} and {system}"]
    releases = {
        (row.host, row.system): r for row in report.findings if (r := row.facts.get("release"))
    }
    for source in report.sources:
        host, _, name = source.name.rpartition(":")
        if "/" not in source.name and source.state != "absent":
            release = str(releases.get((host, name), ""))
            told = [release * (release not in source.detail), source.detail]
            lines.append(f"{source.name}: {', '.join(filter(None, told)) or source.state}")
    return lines + [f"not watched: {gap}" for gap in report.not_watched]


def _agents(report: Report) -> list[str]:
    return [
        f"{name_of_agent(agent)} on {agent.runs_on}, with {agent.model or 'its default model'}, "
        f"is {agent.state}. {agent.really}"
        for agent in report.agents
    ]


def _evidence(row: Finding, report: Report) -> list[str]:
    if spec_of(row.pane).quotes_memory:
        blocks = [
            Lines(block.title, [f"({count(len(block.lines), 'line')} left out)"])
            if isinstance(block, Lines)
            else block
            for block in row.evidence.blocks
        ]
        row = replace(row, quote="", evidence=replace(row.evidence, blocks=blocks))
    lines = map(text_of, draw_evidence(row, report, {}, _UNWRAPPED))
    fixes = [f"Fixes that notgreen offers: {', '.join(row.fixes)}"] if row.fixes else []
    return [f"{full_name(row)}: {text_of(whereabouts(row, report))}", "", *lines, "", *fixes]


async def _log(box: Box, row: Finding) -> list[str]:
    try:
        return [one_line(line, 500) for line in (await box.logs(row))[-_MOST_LOG_LINES:]]
    except (Unreadable, Absent) as error:
        return [f"It cannot be read: {error}"]


def _timeline(found: Events, rows: Sequence[Finding] | None) -> list[str]:
    """Of the other rows, only what may have set these off: restarts, edits, upgrades and fixes."""
    ids = {row.id for row in rows or ()}
    events = [e for e in found.events if rows is None or e.finding in ids or not e.state]
    return found.missing + [
        f"{local_time(event.at.timestamp())}  {event.kind:9}  {event.finding}: {event.text}"
        for event in reversed(events[:_MOST_EVENTS])
    ]
