"""The kiosk's page: one big word, the agents, the problems in turn, and the timeline."""

from collections.abc import Sequence

from notgreen.model.findings import Report, tally
from notgreen.text.wording import duration
from notgreen.ui.drawing.banner import draw_banner
from notgreen.ui.drawing.bars import counts
from notgreen.ui.drawing.lines import Line, rule, text_of
from notgreen.ui.drawing.rows import is_problem
from notgreen.ui.feed import Feed
from notgreen.ui.listing import by_cause, by_pane
from notgreen.ui.masking import events_for_the_wall, for_the_wall
from notgreen.ui.sheets.agents import agent_entries
from notgreen.ui.sheets.entries import Entry
from notgreen.ui.sheets.overview import pane_entries
from notgreen.ui.sheets.problems import listed
from notgreen.ui.sheets.timeline import lately

_MOST_PROBLEMS = 200


def verdict_on_the_wall(feed: Feed) -> tuple[str, str, str]:
    """The big word, its style, and what to write under it."""
    report = feed.report
    if feed.stale:
        return "STALE", "unknown", f"nothing was read for {duration(feed.age)}"
    if report.reading and not report.findings:
        return "WAIT", "accent", "reading"
    tallied = text_of(counts(tally(report.findings), ("fail", "warn", "unknown", "ok"), False))
    caption = tallied if report.findings else "there is nothing to watch here"
    return report.verdict.upper(), report.verdict, caption


def draw_wall(feed: Feed, width: int, height: int, turn: int) -> list[Line]:
    """Once reading has stopped, it shows nothing that could pass for good news."""
    report = feed.report
    word, style, caption = verdict_on_the_wall(feed)
    lines: list[Line] = []
    if report.agents and not feed.stale:
        agents = agent_entries(report.agents, {}, width, report.at, max(height // 5, 2))
        lines += [line for entry in agents for line in entry.draw()]
    title, entries = _problems(report, width)
    if title != "Problems" and feed.stale:
        entries = []
    happened = feed.events and events_for_the_wall(feed.events, feed.folded.rows)
    foot = min(height // 10, 4) if happened else 0
    wanted = len(lines) + sum(entry.height for entry in entries) + foot + 3
    tall = max(height - wanted - height // 8, height // 4 + 2)
    lines = draw_banner(word, f"{word}: {caption}", style, width, tall) + lines
    pages = _pages(entries, max(height - len(lines) - foot - 1, 1))
    if pages:
        at = turn % len(pages)
        title += f", page {at + 1} of {len(pages)}" * (len(pages) > 1)
        gap: list[Line] = [[]] * (len(lines) + max(map(len, pages)) + foot + 3 <= height)
        lines += [*gap, rule([(title, "accent")], width), *pages[at], *gap]
        lines += [[]] * (max(map(len, pages)) - len(pages[at]))
    if happened and len(lines) < height:
        lines += lately(happened, report.at, width, height - len(lines))
    return lines


def _problems(report: Report, width: int) -> tuple[str, list[Entry]]:
    """With none, every pane's count."""
    if not any(row.alarming for row in report.findings):
        return "Nothing is wrong", pane_entries(by_pane(report.findings))
    causes, following = by_cause([row for row in report.findings if is_problem(row)])
    shown = [for_the_wall(row) for row in causes if row.alarming][:_MOST_PROBLEMS]
    masked = {row.id: list(map(for_the_wall, following.get(row.id, ()))) for row in shown}
    return "Problems", listed(shown, width - 1, report.at, masked)


def _pages(entries: Sequence[Entry], height: int) -> list[list[Line]]:
    pages: list[list[Line]] = []
    for entry in entries:
        if not pages or len(pages[-1]) + entry.height > height:
            pages.append([])
        pages[-1] += entry.draw()[:height]
    return pages
