"""Which rows are an agent's."""

from collections.abc import Iterable, Sequence

from notgreen.model.findings import Finding

RUN_BY = "run_by"
"""The fact of a gateway that holds the id of the unit or container that runs it."""
Home = tuple[str, str, str]
"""A host, a system and a place: one install."""


def rows_by_agent(
    findings: Sequence[Finding], agents: Iterable[tuple[Home, str]]
) -> dict[tuple[Home, str], list[Finding]]:
    """A row is the agent's that it names. One that names none is every agent's in its install."""
    rows: dict[tuple[Home, str], list[Finding]] = {agent: [] for agent in agents}
    names: dict[Home, list[str]] = {}
    for home, name in rows:
        names.setdefault(home, []).append(name)
    for row in findings:
        home = row.host, row.system, row.place
        for name in _named(row, names[home]) if home in names else ():
            rows[home, name].append(row)
    return rows


def _named(row: Finding, names: list[str]) -> list[str]:
    if isinstance(served := row.facts.get("agents"), list):
        return [name for name in names if name in served]
    if "source_state" in row.facts:  # a source's name ends in the agent or profile that it reads
        parts = row.source.split("/")[1:]
        return [n for n in names if any(part.endswith(f"-{n}") for part in parts)] or names
    return [row.owner] if row.owner in names else names
