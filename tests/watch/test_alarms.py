import msgspec
import pytest

from notgreen.config.watch import Watch
from notgreen.model.findings import Acknowledgement, Report
from notgreen.watch.alarms import Episodes, news_in
from notgreen.watch.messages import compose
from tests.ui.fake_box import NOW, row

BAD, WELL = row("looper", "crash-loop"), row("looper")
BLIND = row("source", "unknown", id="units/source/toy", facts={"source_state": "timed-out"})


def told(*spells):
    """What is said over spells of (seconds, rows), with a restart between each two looks."""
    episodes, said, now = {}, [], 0
    for seconds, rows in spells:
        report = Report(host="box", at=NOW, verdict="fail", findings=rows)
        for _ in range(0, seconds, 10):
            news = news_in(report, episodes, Watch(), now)
            said += [(kind, *(item.subject for item in news[kind])) for kind in news]
            episodes = msgspec.json.decode(msgspec.json.encode(episodes), type=Episodes)
            now += 10
    return said


def test_a_row_that_vanished_is_not_said_to_have_recovered():
    episodes = {}
    for now, rows in ((0, [BAD]), (100, [BAD]), (200, []), (900, [])):
        report = Report(host="box", at=NOW, verdict="fail", findings=rows)
        news = news_in(report, episodes, Watch(), now)
    message = compose("recovery", news["recovery"], "box", now)
    assert message.title == "box: looper is gone" and message.body.startswith("GONE looper")


def test_a_fault_is_told_once_and_so_is_its_recovery():
    assert told((3600, [BAD]), (3600, [WELL])) == [("alert", "looper"), ("recovery", "looper")]


def test_a_blip_is_not_told():
    assert told((30, [BAD]), (3600, [WELL])) == []


@pytest.mark.parametrize("period", [10, 120])
def test_flapping_fifty_times_is_one_alert(period):
    assert told(*[(period, [BAD]), (period, [WELL])] * 50) == [("alert", "looper")]


def test_slow_flapping_goes_quiet():
    said = told(*[(600, [BAD]), (600, [WELL])] * 50)
    assert [kind for kind, _ in said] == ["alert", "recovery", "alert"]


def test_getting_worse_is_told_and_easing_is_not():
    mild = row("looper", "no-linger")
    assert (
        told((100, [mild]), (100, [BAD]), (100, [mild]), (100, [BAD])) == [("alert", "looper")] * 2
    )


def test_standing_alarms_share_one_reminder_a_day():
    both = [BAD, row("other", "failed")]
    assert told((3600, [BAD]), (86400, both))[2:] == [("reminder", "looper", "other")]


def test_consequences_ride_with_their_cause_and_speak_up_if_they_outlive_it():
    late = row("sync", "overdue", "jobs", cause=BAD.id)
    assert told(
        (100, [BAD]), (500, [BAD, late]), (100, [WELL, row("sync", "overdue", "jobs")])
    ) == [
        ("alert", "looper"),
        ("alert", "sync"),
    ]
    report = Report(host="box", at=NOW, verdict="fail", findings=[BAD, late])
    (item,) = news_in(report, {}, Watch(debounce=0), 0)["alert"]
    assert "causes: sync (overdue)" in compose("alert", [item], "box", 0).body


def test_a_row_that_cannot_be_seen_has_not_recovered():
    assert told((100, [BAD]), (3600, [BLIND]), (100, [BAD])) == [
        ("alert", "looper"),
        ("alert", "source"),
    ]


def test_an_acknowledged_row_is_neither_told_again_nor_recovered():
    known = row("looper", "crash-loop", acknowledged=Acknowledgement("known", NOW))
    assert told((100, [BAD]), (100_000, [known])) == [("alert", "looper")]
