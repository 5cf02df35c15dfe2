"""On screen, a gateway and the unit or container that runs it are one row."""

from msgspec.structs import replace

from notgreen.model.belonging import RUN_BY, rows_by_agent
from notgreen.model.evidence import Pairs
from notgreen.model.findings import Finding, Report, urgency
from notgreen.model.naming import full_name


def key_of(row: Finding) -> str:
    """The same for a gateway and its unit, whichever of them is shown."""
    runner = row.facts.get(RUN_BY)
    return row.id if not runner else f"{row.host}:{runner}" if row.host else str(runner)


class Folded:
    def __init__(self, whole: Report) -> None:
        self.whole = whole
        self.rows = {row.id: row for row in whole.findings}
        """By id. That of a row which was folded away gives the row that stands for it."""
        runners: set[str] = set()
        for gateway in whole.findings:
            runner = self.rows.get(key_of(gateway), gateway)
            if runner is not gateway and key_of(gateway) not in runners:
                runners.add(runner.id)
                self.rows[gateway.id] = self.rows[runner.id] = _as_one(gateway, runner)
        self.report = self._repointed() if runners else whole

    def of_agent(self, agent_id: str) -> list[Finding]:
        """Its own rows, and those that explain them."""
        agents = {
            each.id: ((each.host, each.system, each.place), each.name) for each in self.whole.agents
        }
        if agent_id not in agents:
            return []
        own = rows_by_agent(self.whole.findings, agents.values())[agents[agent_id]]
        names = (name for row in own for name in (row.id, row.cause) if name in self.rows)
        wanted = {self.rows[name].id for name in names if name}
        return [row for row in self.report.findings if row.id in wanted]

    def _repointed(self) -> Report:
        shown = {}
        for name, row in self.rows.items():
            if name == row.id:
                cause = self.rows[row.cause].id if row.cause in self.rows else row.cause
                shown[name] = row if cause == row.cause else replace(row, cause=cause)
        self.rows = {name: shown[row.id] for name, row in self.rows.items()}
        return replace(self.whole, findings=list(shown.values()))


def _as_one(gateway: Finding, runner: Finding) -> Finding:
    """The worse of the two is shown, or else the one that explains the other."""
    ranks = urgency(runner)[0], urgency(gateway)[0]
    runner_first = ranks[0] < ranks[1] or (ranks[0] == ranks[1] and gateway.cause == runner.id)
    shown, other = (runner, gateway) if runner_first else (gateway, runner)
    known = {name: value for name, value in shown.facts.items() if value is not None}
    seen = [
        ("State", other.state),
        ("Says", other.says),
        ("Really", other.really),
        ("Id", other.id),
    ]
    blocks = [Pairs(f"Also seen as {full_name(other)}", seen), *other.evidence.blocks]
    causes = (row.cause for row in (shown, other) if row.cause not in (gateway.id, runner.id))
    return replace(
        shown,
        facts=shown.facts | other.facts | known,
        cause=next(filter(None, causes), None),
        has_logs=shown.has_logs or other.has_logs,
        evidence=replace(shown.evidence, blocks=[*shown.evidence.blocks, *blocks]),
    )
