"""Chooses and groups the rows of a view."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from msgspec.structs import astuple

from notgreen.model.findings import Finding
from notgreen.model.naming import full_name
from notgreen.model.panes import Pane, in_order

T = TypeVar("T")


def matching(items: Iterable[T], wanted: str, text_of: Callable[[T], str]) -> list[T]:
    """Those that hold every word. A word that starts with ! must be missing."""
    words = [word for word in wanted.casefold().split() if word != "!"]

    def matches(item: T) -> bool:
        text = text_of(item).casefold()
        return all((word.removeprefix("!") in text) != word.startswith("!") for word in words)

    return list(filter(matches, items) if words else items)


def all_that_it_knows(row: Finding) -> str:
    """The names of its facts are left out, since every row of a pane has the same."""
    marks = ("changed" if row.was else "", "acknowledged ignored" if row.silenced else "")
    fields = (row.id, row.subject, full_name(row), row.verdict, row.state, row.says, row.really)
    reason = row.acknowledged.reason if row.acknowledged else row.ignored
    blocks = [astuple(block)[1:] for block in row.evidence.blocks]
    return " ".join(_texts([fields, row.quote, marks, reason, row.facts, blocks]))


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for each in value:
            yield from _texts(each)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def by_pane(rows: Iterable[Finding]) -> dict[Pane, list[Finding]]:
    panes: dict[Pane, list[Finding]] = {}
    for row in rows:
        panes.setdefault(row.pane, []).append(row)
    return {pane: panes[pane] for pane in in_order(panes)}


def by_cause(rows: Sequence[Finding]) -> tuple[list[Finding], dict[str, list[Finding]]]:
    """The rows that nothing explains, and by the id of each, all that follows from it."""
    alarms = {row.id: row for row in rows if row.alarming}
    causes: list[Finding] = []
    consequences: dict[str, list[Finding]] = {}
    for row in rows:
        chain = [row.id]
        root = row
        while root.cause in alarms and root.cause not in chain:
            chain.append(root.cause)
            root = alarms[root.cause]
        if root is row or root.cause in chain:  # rows that explain each other are all listed
            causes.append(row)
        else:
            consequences.setdefault(root.id, []).append(row)
    # A warning that explains a failure is as urgent as that failure.
    place = {row.id: at for at, row in enumerate(rows)}
    causes.sort(key=lambda row: min(place[r.id] for r in (row, *consequences.get(row.id, ()))))
    return causes, consequences
