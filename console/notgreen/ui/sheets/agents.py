"""One line for each agent."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from msgspec.structs import replace

from notgreen.model.agents import AGENT_STATES, Agent
from notgreen.model.findings import Finding
from notgreen.model.naming import name_of_agent
from notgreen.model.panes import ALARMS, VERDICTS
from notgreen.text.amounts import rounded
from notgreen.text.wording import count
from notgreen.ui.drawing.cells import short_dollars, short_model
from notgreen.ui.drawing.lines import Line, fit, joined, width_of
from notgreen.ui.drawing.times import from_now
from notgreen.ui.sheets.entries import Entry, plain

AGENTS = "agents"
"""The view that lists them all. Each one's own view is named by its id."""
_TITLES = ("AGENT", "RUNS ON", "STATE", "MODEL", "CHANNELS", "LAST REPLY", "24 H")
_GIVE_WAY = {"MODEL": 10, "CHANNELS": 12, "RUNS ON": 8, "AGENT": 11}
"""In this order, and down to these widths."""
_DROPPED = ("RUNS ON", "MODEL", "24 H", "CHANNELS", "LAST REPLY")
"""In this order, where the rest does not fit even then."""
_CHANNEL_WORDS = {"fail": " out", "unknown": "?", "note": "?"}


def state_of_agent(agent: Agent) -> Line:
    words = agent.state.replace("-", " ")
    return [(words.upper() if agent.verdict in ALARMS else words, agent.verdict)]


def agent_entries(
    agents: Sequence[Agent],
    rows: Mapping[str, Finding],
    width: int,
    now: datetime,
    most: int | None = None,
) -> list[Entry]:
    """With a heading, and worst first."""
    shown = sorted(agents, key=lambda agent: (VERDICTS.index(agent.verdict), _rank(agent)))
    shown.sort(key=lambda agent: agent.verdict not in ALARMS and agent.verdict != "ok")
    left_out: list[Agent] = []
    if most is not None and len(shown) > most:
        shown, left_out = shown[: most - 1], shown[most - 1 :]
    heading = {title: [[(title, "muted")]] for title in _TITLES}
    table = [heading, *(dict(zip(_TITLES, _cells(each, now), strict=True)) for each in shown)]
    widths, gap = _widths(table, width)
    lines = [_line(cells, widths, gap) for cells in table]
    entries = [plain(lines[0])]
    for agent, line in zip(shown, lines[1:], strict=True):
        cause = rows.get(agent.cause or "")
        entries.append(replace(plain(line), key=agent.id, row=cause, agent=agent, opens=agent.id))
    if left_out:
        entries.append(replace(plain(_more(left_out)), key=AGENTS, opens=AGENTS))
    return entries


def _rank(agent: Agent) -> int:
    return [*AGENT_STATES, agent.state].index(agent.state)


def _cells(agent: Agent, now: datetime) -> list[list[Line]]:
    """Each cell in its longer and shorter forms."""
    by_need = sorted(agent.channels, key=lambda each: VERDICTS.index(each.verdict))
    named = {
        each.name.partition(":")[0] + _CHANNEL_WORDS.get(each.verdict, ""): each.verdict
        for each in by_need
    }
    channels: list[Line] = [
        [(name, verdict if verdict in ALARMS else "")] for name, verdict in named.items()
    ]
    first = [[*channels[0], (f" +{len(channels) - 1}", "muted")]] if channels[1:] else []
    spent = (
        short_dollars(agent.cost) if agent.cost else rounded(agent.tokens) if agent.tokens else ""
    )
    model = short_model(agent.model or "")
    return [
        [[(name_of_agent(agent), "strong")]],
        [[(agent.runs_on, "muted")], [(agent.runs_on.partition(" ")[0], "muted")]],
        [state_of_agent(agent)],
        [[(model, "")], [(model.removeprefix("claude-"), "")]],
        [joined(channels, (", ", "muted")), *first],
        [[(from_now(agent.last_reply, now) if agent.last_reply else "", "")]],
        [[(spent, "")]],
    ]


def _widths(table: list[dict[str, list[Line]]], width: int) -> tuple[dict[str, int], int]:
    """By title, and the gap between them."""
    wishes = {title: max(width_of(cells[title][0]) for cells in table) for title in _TITLES}
    for dropped in range(len(_DROPPED) + 1):
        for gap in (3, 2, 1):
            widths = {title: wishes[title] for title in _TITLES if title not in _DROPPED[:dropped]}
            surplus = 1 + sum(widths.values()) + gap * (len(widths) - 1) - width
            for title, least in _GIVE_WAY.items() if gap < 3 else ():
                if title in widths and (cut := min(surplus, widths[title] - least)) > 0:
                    widths[title] -= cut
                    surplus -= cut
            if surplus <= 0:
                return widths, gap
    return widths, gap


def _line(cells: dict[str, list[Line]], widths: dict[str, int], gap: int) -> Line:
    fitted = []
    for title, width in widths.items():
        cell = next((form for form in cells[title] if width_of(form) <= width), cells[title][-1])
        margin = " " * (width - width_of(cell)) * (title == "24 H")
        fitted.append(fit([(margin, ""), *cell], width))
    return [(" ", ""), *joined(fitted, (" " * gap, ""))]


def _more(agents: Sequence[Agent]) -> Line:
    alarms = [agent for agent in agents if agent.verdict in ALARMS]
    if not alarms:
        return [(f" and {count(len(agents), 'more agent')}, with nothing wrong", "muted")]
    text = f" and {count(len(agents), 'more agent')}, {len(alarms):,} of them in trouble"
    return [(text, alarms[0].verdict)]
