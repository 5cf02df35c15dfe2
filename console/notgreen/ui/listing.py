"""Chooses and orders the rows of a view."""

from collections.abc import Iterable, Sequence

from notgreen.model.findings import Finding, urgency
from notgreen.model.panes import Pane
from notgreen.ui.drawing.rows import is_problem

_CONSEQUENCES_LISTED = 3


def matching(rows: Iterable[Finding], wanted: str) -> list[Finding]:
    """The rows that hold every word. A word that starts with ! must be missing."""
    words = [word for word in wanted.casefold().split() if word != "!"]
    if not words:
        return list(rows)

    def matches(row: Finding) -> bool:
        marks = ("changed" if row.was else "", "acknowledged ignored" if row.silenced else "")
        fields = (row.id, row.subject, row.verdict, row.state, row.says, row.really, row.quote)
        text = " ".join((*fields, *marks)).casefold()
        return all((word.removeprefix("!") in text) != word.startswith("!") for word in words)

    return list(filter(matches, rows))


def by_pane(rows: Iterable[Finding]) -> dict[Pane, list[Finding]]:
    """Worst pane first, given the rows in the report's order."""
    panes: dict[Pane, list[Finding]] = {}
    for row in rows:
        panes.setdefault(row.pane, []).append(row)
    return dict(sorted(panes.items(), key=lambda item: urgency(item[1][0])))


def problems_by_cause(rows: Sequence[Finding]) -> list[Finding]:
    """Each problem, followed by the first few of its consequences. Its evidence has the rest."""
    problems = [row for row in rows if is_problem(row)]
    listed = {row.id for row in problems if not row.cause and not row.silenced}
    following: dict[str | None, list[Finding]] = {}
    for row in problems:
        following.setdefault(row.cause if row.cause in listed else None, []).append(row)
    return [
        row
        for cause in following.get(None, [])
        for row in (cause, *following.get(cause.id, [])[:_CONSEQUENCES_LISTED])
    ]
