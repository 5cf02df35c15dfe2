import time

from notgreen.cli.check import read_once
from notgreen.demo.building import build_demo


def test_the_demo_shows_each_failure_beside_healthy_rows(home, tmp_path):
    plan = build_demo(tmp_path / "demo", time.time())
    plan.panes = ("index",)
    rows = {row.id.partition("/")[2]: row for row in read_once(plan).findings}
    assert rows["claude-mem/billing/observations"].state == "burnt"
    assert rows["claude-mem/atlas/observations"].state == "frozen"
    assert rows["openclaw/research/memory"].really == "The index holds no text from its 32 notes."
    assert rows["openclaw/ops/memory"].state == rows["claude-mem/atlas/prompts"].state == "ok"
