"""A page of stored text, read only when a person opens it. Field names are the JSON contract.

Nothing of a page may be put into a row, an agent or the history. Those hold only its kind.
"""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from notgreen.model.agents import Agent
from notgreen.model.belonging import rows_by_agent
from notgreen.model.findings import Finding, Report
from notgreen.model.panes import Verdict

READ = "read"
"""What the model got."""
WRITE = "write"
"""What was kept, and why not."""
SEARCH = "search"
"""What the real search finds for a question. It wakes something, so it is never read-only."""
MEMORY_OF = "memory_of"
"""The fact of a plugin's row that names the system whose memory it keeps."""

Holder = Finding | Agent


class Part(Struct, kw_only=True):
    name: str
    status: str = ""
    """A word or two, such as "cut" or "refused"."""
    verdict: Verdict = "idle"
    size: int | None = None
    unit: str = "characters"
    note: str = ""
    recorded: bool = True
    """False where we worked it out, because the program keeps no record of it."""
    text: str = ""
    entry: str = ""
    """The same in every part that is the same thing at another stage."""
    parts: "list[Part]" = []


class Page(Struct, kw_only=True):
    title: str
    notes: list[str] = []
    """What to know before reading the parts, with the point first."""
    source: str = ""
    """Where it was read."""
    parts: list[Part] = []


def walk(parts: Sequence[Part], above: tuple[Part, ...] = ()) -> Iterator[tuple[Part, ...]]:
    """Every part at any depth, each after those that hold it."""
    for part in parts:
        yield (*above, part)
        yield from walk(part.parts, (*above, part))


def at_each_stage(page: Page, entry: str) -> list[tuple[Part, Part | None]]:
    """Each stage, with that entry as it is there. A stage is a top part that counts entries."""
    return [
        (stage, next((path[-1] for path in walk(stage.parts) if path[-1].entry == entry), None))
        for stage in page.parts
        if stage.unit == "entries" or any(path[-1].entry for path in walk(stage.parts))
    ]


def offering(report: Report, holder: Holder, kind: str) -> Holder | None:
    """Who has that page: itself, else its agent, else a row of that agent or of its plugin."""
    if kind in holder.pages:
        return holder
    agents = {((each.host, each.system, each.place), each.name): each for each in report.agents}
    if isinstance(holder, Agent):
        owners = [key for key, agent in agents.items() if agent.id == holder.id]
    else:
        owners = [key for key, rows in rows_by_agent([holder], agents).items() if rows]
    if len(owners) != 1:
        return None
    offers = [row for row in report.findings if kind in row.pages]
    others: list[Holder] = [agents[owners[0]], *rows_by_agent(offers, agents)[owners[0]]]
    (host, system, place), _ = owners[0]
    others += [
        row
        for row in offers
        if (row.host, row.facts.get(MEMORY_OF), row.place) == (host, system, place)
    ]
    return next((other for other in others if kind in other.pages), None)
