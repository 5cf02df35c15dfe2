"""A look at the selected row or agent, under the list."""

from collections.abc import Mapping

from notgreen.model.agents import AGENT_STATES, Agent
from notgreen.model.findings import Finding, Report
from notgreen.model.naming import name_of_agent
from notgreen.ui.drawing.evidence import draw_evidence, headline, whereabouts
from notgreen.ui.drawing.lines import Line, joined, paragraph, rule
from notgreen.ui.sheets.agents import state_of_agent

_ROOMY_FROM = 14


def draw_detail(
    row: Finding, report: Report, keys: Mapping[str, str], more: str, width: int, height: int
) -> list[Line]:
    """As much of the evidence as there is room for. `more` is the key that shows the rest."""
    lines = draw_evidence(row, report, keys, width - 2, brief=height < _ROOMY_FROM)
    if height < _ROOMY_FROM:
        lines = list(filter(None, lines))
    if len(lines) >= height > 2:
        rest = f"… {more} shows the rest" if more else "…"
        lines[height - 2 :] = [[(rest, "muted")]]
    title = joined([headline(row), whereabouts(row, report)])
    return [rule(title, width), *([(" ", ""), *line] for line in lines)]


def draw_agent_detail(agent: Agent, width: int) -> list[Line]:
    title = [(f"{name_of_agent(agent)}  ", "strong"), *state_of_agent(agent)]
    state = AGENT_STATES.get(agent.state)
    texts = dict.fromkeys([agent.really, state.meaning if state else ""])
    lines = [line for text in texts for line in paragraph(text, width - 1, lead=(" ", ""))]
    return [rule(title, width), *lines]
