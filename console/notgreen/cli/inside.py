"""`notgreen inside ID`: what an agent's model got, what was kept, or what its search finds."""

import argparse
import asyncio

from notgreen.cli.boxes import hosts_of, open_box
from notgreen.cli.fix import named_row, read_once
from notgreen.cli.page_text import print_page
from notgreen.cli.parser import UsageError
from notgreen.cli.planning import make_plan
from notgreen.model.box import Box
from notgreen.model.errors import Unreadable
from notgreen.model.findings import Report
from notgreen.model.pages import READ, SEARCH, Holder, Page, offering


def run(arguments: argparse.Namespace) -> int:
    question = " ".join(arguments.question).strip()
    if arguments.view == SEARCH and not question:
        raise UsageError("search needs a question, as in: notgreen inside main search spare key")
    if arguments.view != SEARCH and question:
        raise UsageError(f"only search takes a question, and {arguments.view} does not")
    plan = make_plan(arguments)
    with open_box(plan, hosts_of(arguments, plan)) as box:
        page = asyncio.run(_page(box, arguments.id, arguments.view, question))
    print_page(page, arguments.json, with_text=arguments.text or arguments.view != READ)
    return 0


async def _page(box: Box, name: str, kind: str, question: str) -> Page:
    async with read_once(box) as report:
        holder = offering(report, _named(report, name), kind)
        if holder is None:
            others = [each.id for each in report.agents if offering(report, each, kind)]
            hint = f"These have one: {', '.join(others)}" if others else "No agent here has one."
            raise UsageError(f"{name} has no {kind} view. {hint}")
        try:
            return await box.page(holder, kind, question)
        except Unreadable as error:
            raise UsageError(str(error)) from None


def _named(report: Report, name: str) -> Holder:
    """An agent or a session also goes by its name, if no other has it."""
    sessions = [row for row in report.findings if row.pane == "sessions" and row.subject == name]
    agents = [each for each in report.agents if name in (each.id, each.name)]
    named: list[Holder] = [*agents] or [*sessions]
    if len(named) > 1:
        ids = " or ".join(each.id for each in named)
        raise UsageError(f"{len(named)} have the name {name!r}. Give an id: {ids}")
    if not named and "/" not in name:
        known = ", ".join(each.name for each in report.agents) or "none"
        raise UsageError(f"no agent or session is called {name!r}. The agents are: {known}")
    return named[0] if named else named_row(report, name)
