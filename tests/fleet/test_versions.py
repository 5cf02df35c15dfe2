"""Consoles and hosts of different releases."""

import json
import shlex
import subprocess
from typing import get_args

import msgspec
import pytest
from msgspec import Struct

from notgreen.fleet import protocol, tolerant
from notgreen.model import answers, evidence, findings, fixes
from notgreen.model.agents import Agent, Channel
from notgreen.model.panes import PANES, VERDICTS
from tests.fleet import first_wire as first
from tests.fleet.test_fleet import fleet
from tests.support import NOTGREEN
from tests.support.budget import plant_budget
from tests.support.live import row, until
from tests.support.sshd import write_script

AT = findings.instant(1_790_000_000)
HELLO = {"type": "hello", "protocol": 1, "version": "7.0"}


class Bars(Struct, tag="rain"):
    title: str
    heights: list[int]


def failing(pane, **fields):
    return findings.Finding(
        id=f"{pane}/roof", pane=pane, system="sky", owner="", subject="roof", state="iced",
        verdict="fail", says="fine", really="It leaks.", **fields,
    )  # fmt: skip


def report(*rows, **fields):
    return findings.Report(host="nas", at=AT, verdict="fail", findings=list(rows), **fields)


def with_everything():
    panes, offered = (*PANES, "weather"), [*fixes.FIX_KEYS, "defrost"]
    sources = [
        findings.Source(name=state, state=state, panes=panes)
        for state in get_args(findings.SourceState)
    ]
    rows = [failing(pane, fixes=offered) for pane in panes]
    return report(*rows, reading=list(panes), sources=sources)


def sent(whole):
    return protocol.line(protocol.update_of(whole, []))


def test_a_first_console_gets_every_failure_and_only_fixes_that_it_can_run():
    whole = with_everything()
    whole.findings[-1].evidence.blocks.append(Bars("Rain", [3, 5]))
    seen = msgspec.json.decode(sent(whole), type=first.Message).report
    assert [(r.id, r.verdict) for r in seen.findings] == [(r.id, "fail") for r in whole.findings]
    weather = seen.findings[-1]
    assert (weather.pane, weather.subject) == ("upkeep", "Weather: roof")
    assert set(weather.fixes) == set(get_args(first.FixName))
    rain, later = weather.evidence.blocks
    assert rain == first.Lines("Rain", ["heights:", "  3", "  5"])
    assert "notgreen fix weather/roof defrost" in later.lines


def test_a_first_console_waits_for_a_later_pane_that_is_still_being_read():
    seen = msgspec.json.decode(sent(report(reading=["weather"])), type=first.Message)
    assert seen.report.reading == ["upkeep"]


def test_a_console_of_this_release_gets_the_report_as_it_is():
    update = tolerant.decode(sent(with_everything()), protocol.Message)
    assert protocol.applied([], update) == with_everything()


def test_replies_suit_a_first_console_and_reach_this_one_as_they_are():
    options = [*fixes.Options.__struct_fields__, "gently"]
    preview = fixes.Preview(target="roof", steps=[], lock="", options=options)
    found = [answers.Answer(owner="", diagnosis=d, advice="") for d in get_args(answers.Diagnosis)]
    why = answers.WhyReply(text="", answers=found)
    for value, kind in (preview, first.Preview), (why, first.Inquiry):
        text = protocol.line(protocol.reply_of(protocol.Request(op="why"), value))
        msgspec.json.decode(msgspec.json.decode(text, type=first.Message).value, type=kind)
        ours = protocol.value_of(tolerant.decode(text, protocol.Message))
        assert tolerant.decode(ours, type(value)) == value


def test_no_word_is_added_where_a_first_console_would_get_it_unchanged():
    assert set(VERDICTS) <= set(get_args(first.Verdict))
    assert fixes.Effect == first.Effect
    assert evidence.Attempts.__annotations__ == first.Attempts.__annotations__


def test_all_that_a_real_host_sends_suits_a_first_console(home):
    plant_budget(home)
    pipe = subprocess.PIPE
    with subprocess.Popen([*NOTGREEN, "serve"], stdin=pipe, stdout=pipe) as host:
        states = set()
        for text in host.stdout:
            message = msgspec.json.decode(text, type=first.Message)
            if isinstance(message, first.Update):
                states |= {row.state for row in message.report.findings}
                if not message.report.reading:
                    host.stdin.close()
    assert "truncated" in states


@pytest.fixture
def host_says(tmp_path, monkeypatch, home):
    """An `ssh` whose host sends these messages and then, once `cut` exists, hangs up for good."""

    def install(*messages):
        said, cut = tmp_path / "said", tmp_path / "cut"
        said.write_bytes(b"".join(map(protocol.line, messages)))
        gone = f"[ -e {shlex.quote(str(cut))} ]"
        script = f"{gone} && exit; cat {shlex.quote(str(said))}; until {gone}; do sleep 0.05; done"
        write_script(tmp_path / "bin/ssh", script)
        monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
        return cut

    return install


def test_what_a_newer_host_sends_is_shown_as_it_is(home, host_says):
    newer = msgspec.to_builtins(report(failing("weather", fixes=["defrost"]), failing("units")))
    newer["findings"][0]["evidence"] = {"blocks": [Bars("Rain", [3]), evidence.Pairs("Known", [])]}
    newer["findings"][1]["verdict"] = "splendid"
    newer["sources"] = [{"name": "sky", "state": "asleep"}]
    host_says(HELLO, {"type": "update", "report": newer})
    checked = home.check("--host", "nas")
    weather = checked.row(pane="weather")
    assert (checked.status, weather["state"], weather["fixes"]) == (2, "iced", ["defrost"])
    rain, known = weather["evidence"]["blocks"]
    assert (rain["title"], rain["lines"], known["type"]) == ("Rain", ["heights:", "  3"], "pairs")
    assert checked.row(pane="units")["verdict"] == "unknown"
    assert "It leaks." in home.run("check", "--host", "nas").stdout


def test_the_panes_that_an_older_host_lacks_are_named_as_not_watched(home, host_says):
    hello = HELLO | {"panes": [pane for pane in PANES if pane != "recall"]}
    host_says(hello, protocol.Update(report=report(failing("units"))))
    seen = json.loads(home.run("check", "--host", "nas", "--json").stdout)
    assert seen["not_watched"] == ["nas: Recall (its notgreen is too old; update it there)"]


async def test_a_hosts_agents_are_listed_and_read_unknown_once_it_is_lost(host_says):
    agent = Agent(
        id="main", name="main", system="sky", runs_on="Sky", state="answering", verdict="ok",
        really="It answers.", cause="units/roof", channels=[Channel("mail", "listening", "ok")],
    )  # fmt: skip
    cut = host_says(HELLO, protocol.update_of(report(failing("units"), agents=[agent]), []))
    async with fleet("--host", "nas") as box:
        (seen,) = box.report.agents
        assert (seen.id, seen.host, seen.verdict) == ("nas:main", "nas", "ok")
        assert seen.cause == "nas:units/roof"
        cut.touch()
        lost = await until(lambda: row(box, subject="connection"))
        (seen,) = box.report.agents
        assert (seen.state, seen.verdict, seen.cause) == ("unknown", "unknown", lost.id)
        assert seen.channels[0].verdict == "unknown"
