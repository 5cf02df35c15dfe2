import json
import os
import socket
import subprocess

import httpx
import psutil
import pytest
from prometheus_client import generate_latest
from prometheus_client.parser import text_string_to_metric_families

from notgreen.model.agents import Agent
from notgreen.model.findings import Report, Source, overall
from notgreen.model.panes import ALARMS, STATES
from notgreen.watch.metrics import registry
from tests.support import ROOT, eventually
from tests.support.budget import LONG, SHORT, plant_budget
from tests.support.needs import need_programs
from tests.support.sshd import free_port, listens
from tests.support.stand_ins import http_server
from tests.ui.fake_box import NOW, row

pytestmark = pytest.mark.slow

RULES = ROOT / "contrib/prometheus-rules.yml"


@pytest.fixture
def promtool():
    need_programs("promtool", "prometheus")

    def run(*arguments, given=""):
        done = subprocess.run(["promtool", *arguments], input=given, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    return run


def exposed(rows, **fields):
    report = Report(host="box", at=NOW, verdict=overall(rows), findings=rows, **fields)
    return generate_latest(registry(lambda: report, 200)).decode()


def samples(text, name):
    return next(f.samples for f in text_string_to_metric_families(text) if f.name == name)


def test_promtool_passes_the_metrics_and_the_rules(home, promtool):
    plant_budget(home)
    done = home.run("check", "--format", "prometheus")
    assert done.returncode == 2
    assert samples(done.stdout, "notgreen_alarm")[0].labels["state"] == "truncated"
    promtool("check", "metrics", given=done.stdout)
    promtool("check", "rules", RULES)


def test_the_rules_fire_for_every_pane_and_not_on_a_healthy_box(home, promtool):
    def case(rows, *firing, state="answering"):
        agent = Agent(id="a", name="a", system="", runs_on="", state=state, verdict="ok", really="")
        read = Source(name="toy", state="read", read_at=NOW)
        lines = exposed(rows, agents=[agent], sources=[read]).splitlines()
        values = (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
        test = {
            "expr": 'count by (alertname, pane) (ALERTS{alertstate="firing"})',
            "eval_time": "31m",
            "exp_samples": [{"labels": f"{{{labels}}}", "value": 1} for labels in firing],
        }
        series = [{"series": name, "values": f"{float(value):f}+0x31"} for name, value in values]
        return {"interval": "1m", "input_series": series, "promql_expr_test": [test]}

    cause = row("config", "not-applied", "setup")
    cases = [
        case([row("well")]),
        case([row("known", "failed", ignored="it is a leftover")]),
        case([row("well")], 'alertname="NotgreenAgentNotAnswering"', state="not-answering"),
        case(
            [cause, row("gateway", "down", cause=cause.id)],
            'alertname="NotgreenWarn",pane="setup"',
            'alertname="NotgreenFailByLesserCause"',
        ),
    ]
    for pane, states in STATES.items():
        for verdict, state in {verdict: state for state, verdict in states.items()}.items():
            if verdict in ALARMS:
                firing = f'alertname="Notgreen{verdict.title()}",pane="{pane}"'
                cases.append(case([row("a", state, pane)], firing))
    tests = home.write("tests.yml", json.dumps({"rule_files": [str(RULES)], "tests": cases}))
    promtool("test", "rules", tests)


def test_an_odd_name_stays_one_label(promtool):
    name = 'a"} 1\nforged{x="\\'
    text = exposed([row(name, "ghost")])
    assert samples(text, "notgreen_alarm")[0].labels["subject"] == name
    promtool("check", "metrics", given=text)


def test_the_number_of_series_is_bounded():
    text = exposed([row(f"unit-{n}", state) for n in range(1500) for state in ("ghost", "running")])
    assert len(samples(text, "notgreen_alarm")) == 200
    assert samples(text, "notgreen_alarms_unlisted")[0].value == 1300
    assert sum(not line.startswith("#") for line in text.splitlines()) < 320


def test_the_textfile_follows_the_box(home, watch):
    notes, textfile = plant_budget(home, SHORT), home / "notgreen.prom"
    watch("--textfile", textfile)
    eventually(lambda: 'notgreen_verdict{verdict="ok"} 1' in textfile.read_text())
    notes.write_text(LONG)
    eventually(lambda: 'notgreen_verdict{verdict="fail"} 1' in textfile.read_text())


def test_a_real_prometheus_scrapes_it_and_a_planted_fault_fires_a_rule(home, watch, promtool):
    notes, ours, theirs = plant_budget(home, SHORT), free_port(), free_port()
    process = watch("--listen", ours)
    addresses = [c.laddr for c in psutil.Process(process.pid).net_connections() if not c.raddr]
    assert addresses == [("127.0.0.1", ours)]
    rules = home.write("rules.yml", RULES.read_text().replace("for: 2m", "for: 1s"))
    settings = {
        "global": {"scrape_interval": "500ms", "evaluation_interval": "500ms"},
        "rule_files": [str(rules)],
        "scrape_configs": [
            {"job_name": "x", "static_configs": [{"targets": [f"127.0.0.1:{ours}"]}]}
        ],
    }
    command = [
        "prometheus",
        f"--config.file={home.write('prometheus.yml', json.dumps(settings))}",
        f"--storage.tsdb.path={home / 'tsdb'}",
        f"--web.listen-address=127.0.0.1:{theirs}",
    ]

    def query(expression):
        url = f"http://127.0.0.1:{theirs}/api/v1/query"
        reply = httpx.get(url, params={"query": expression}, trust_env=False)
        return reply.json()["data"]["result"] if reply.is_success else []

    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as prometheus:
        try:
            eventually(lambda: listens(theirs) and query('notgreen_verdict{verdict="ok"} == 1'))
            assert not query('ALERTS{alertname="NotgreenFail"}')
            notes.write_text(LONG)
            (firing,) = eventually(lambda: query('ALERTS{alertstate="firing",pane="budgets"}'))
        finally:
            prometheus.kill()
    assert firing["metric"]["alertname"] == "NotgreenFail"


def test_each_agent_has_a_series_that_says_whether_it_answers():
    agents = [
        Agent(id=state, name=state, system="toy", runs_on="", state=state, verdict="ok", really="")
        for state in ("answering", "not-answering", "unproven")
    ]
    report = Report(host="box", at=NOW, verdict="fail", agents=agents)
    text = generate_latest(registry(lambda: report, 200)).decode()
    values = {s.labels["agent"]: str(s.value) for s in samples(text, "notgreen_agent_answering")}
    assert values == {"answering": "1.0", "not-answering": "0.0", "unproven": "nan"}


def alerted(server):
    return {row["subject"] for request in server.requests for row in request.json()["findings"]}


def test_a_busy_port_and_a_missing_folder_are_told_and_tried_again(home, watch):
    port, textfile = free_port(), home / "later/notgreen.prom"
    with http_server({"/hook": "ok"}) as server, socket.create_server(("127.0.0.1", port)):
        plant_budget(home, after=f'[watch]\ndebounce = 0\n[[alert]]\nwebhook = "{server.url}/hook"')
        watch("--listen", port, "--textfile", textfile)
        eventually(lambda: alerted(server) == {"notes.md", "metrics port", "metrics file"})
    textfile.parent.mkdir()
    eventually(lambda: listens(port) and textfile.exists())


@pytest.mark.rig("dead-mount")
def test_a_textfile_on_a_hung_mount_holds_up_no_alert(home, watch):
    with http_server({"/hook": "ok"}) as server:
        plant_budget(home, after=f'[watch]\ndebounce = 0\n[[alert]]\nwebhook = "{server.url}/hook"')
        process = watch("--textfile", f"{os.environ['MOUNTS']}/hung/notgreen.prom")
        eventually(lambda: alerted(server) >= {"notes.md", "metrics file"})
    process.terminate()
    assert process.wait(30) == 0
