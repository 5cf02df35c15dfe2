import time

from prometheus_client import generate_latest

from notgreen.cli.check import read_once
from notgreen.demo.building import build_demo
from notgreen.watch.metrics import registry


def test_spend_reaches_the_list_of_agents_and_the_metrics(home, tmp_path):
    plan = build_demo(tmp_path / "demo", time.time())
    plan.panes = ("units", "chats", "models", "spend")
    report = read_once(plan)
    rows = {row.subject: row for row in report.findings if row.pane == "spend"}

    assert (rows["research"].state, rows["main"].state) == ("runaway", "ok")
    assert {agent.name: (agent.tokens, agent.cost) for agent in report.agents} == {
        name: (row.facts["tokens"], row.facts["cost"]) for name, row in rows.items()
    }
    lines = generate_latest(registry(lambda: report, 200)).decode().splitlines()
    assert sum(line.startswith("notgreen_agent_day_tokens") for line in lines) == len(rows)
    costs = [line for line in lines if line.startswith("notgreen_agent_day_cost_dollars")]
    assert len(costs) == sum(row.facts["cost"] is not None for row in rows.values()) < len(rows)
    (cost,) = (line for line in costs if '"research"' in line)
    assert cost.endswith(f" {rows['research'].facts['cost']}")
