"""An alert arrives, whatever its channel, the clock and the disk do."""

import json

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from notgreen.model.evidence import Evidence
from notgreen.watch.outbox import NotDelivered
from tests.ui.fake_box import NOW, row
from tests.watch.simulation import DOWN, REFUSED, Box

pytestmark = pytest.mark.slow

BAD, WELL, OTHER = row("looper", "crash-loop"), row("looper"), row("other", "failed")


def test_many_alarms_are_split_into_messages_that_discord_takes(simulated):
    wordy = {"quote": "🔥 error " * 40, "evidence": Evidence(remedy="Do this and that. " * 30)}
    rows = [row(f"unit-{n}-" + "x" * 100, "failed", **wordy) for n in range(200)]
    box = simulated()
    box.live(400, rows)
    texts = [message.text for message in box.receivers["hook"].got]
    assert max(len(text.encode("utf-16-le")) for text in texts) <= 2 * 2000
    assert all(each.subject in "".join(texts) for each in rows) and len(texts) < 30


def test_a_message_that_is_too_large_arrives_in_parts(simulated):
    box = simulated()
    box.receivers["hook"].answer = lambda message: REFUSED if len(message.findings) > 2 else None
    said = box.live(300, [row(name, "failed") for name in "abcd"])
    assert said == [("alert", "a", "b"), ("alert", "c", "d")]


@pytest.mark.parametrize("answer", [REFUSED, DOWN])
def test_a_message_that_never_gets_through_holds_up_no_other(simulated, answer):
    box = simulated()
    box.receivers["hook"].answer = lambda message: answer if "looper" in message.text else None
    box.live(3000, [BAD])
    assert box.live(150, [BAD, OTHER]) == [("alert", "other")]
    box.live(150, [BAD, OTHER, row("third", "failed")])
    assert "hook" in box.own_notes["watch"].failures
    box.receivers["hook"].answer = lambda message: None
    assert box.live(1000)[1:] == [("alert", "third"), ("alert", "looper")]
    assert not box.own_notes["watch"].failures


@pytest.mark.parametrize("how_many", [4, 100])
def test_a_receiver_that_only_fails_on_large_messages_gets_every_alarm(simulated, how_many):
    box = simulated()
    box.receivers["hook"].answer = lambda message: DOWN if len(message.findings) > 2 else None
    rows = [row(f"unit{n}", "failed") for n in range(how_many)]
    box.live(7200, rows)
    assert box.receivers["hook"].believes().keys() == {each.id for each in rows}


@pytest.mark.parametrize("name", ["aaa", "bbb", "ccc"])
def test_an_alarm_that_never_gets_through_takes_no_other_with_it(simulated, name):
    box = simulated()
    box.receivers["hook"].answer = lambda message: DOWN if name in message.text else None
    said = box.live(1500, [row(each, "failed") for each in ("aaa", "bbb", "ccc")])
    assert {subject for _, *named in said for subject in named} == {"aaa", "bbb", "ccc"} - {name}


def test_a_long_outage_does_not_break_a_message_into_a_storm(simulated):
    box = simulated()
    box.receivers["hook"].answer = lambda message: DOWN
    box.live(20_000, [row(name, "failed") for name in "abcdef"])
    box.receivers["hook"].answer = lambda message: None
    assert sorted(box.live(1000)) == [("alert", *"abcde"), ("alert", "f")]


def test_after_an_outage_messages_arrive_in_order(simulated):
    box = simulated()
    box.receivers["hook"].answer = lambda message: DOWN
    for rows in ([BAD], [BAD, OTHER], [WELL, OTHER]):
        box.live(1000, rows)
    box.receivers["hook"].answer = lambda message: None
    assert box.live(1000) == [("alert", "looper"), ("alert", "other"), ("recovery", "looper")]


def test_a_receiver_is_left_alone_for_as_long_as_it_asks(simulated):
    box = simulated()
    box.receivers["hook"].answer = lambda message: NotDelivered("HTTP 429", wait=500)
    box.live(100, [BAD])
    box.live(600, [BAD, OTHER])
    (first, _), (second, _) = box.receivers["hook"].tried
    assert 500 <= second - first <= 520


def test_a_recovery_that_waited_is_not_sent_after_a_relapse(simulated):
    box = simulated()
    box.live(100, [BAD])
    box.receivers["hook"].answer = lambda message: DOWN
    box.live(400, [WELL])
    box.receivers["hook"].answer = lambda message: None
    assert box.live(1000, [BAD]) == [("alert", "looper")] * 2


def test_a_new_channel_hears_of_what_stands_and_the_others_do_not_again(simulated):
    box = simulated()
    box.live(100, [BAD])
    new = box.add_channel("new")
    assert box.live(100) == new.said() == [("alert", "looper")]


@pytest.mark.parametrize("restarted", [False, True])
def test_a_clock_that_is_set_back_delays_nothing(simulated, restarted):
    box = simulated()
    box.live(30, [BAD])
    box.clock_error = -7200
    if restarted:
        box.restart()
    assert box.live(100) == [("alert", "looper")]


@pytest.mark.parametrize("disk", ["full", "locked", "hung"])
def test_alerts_go_out_whatever_ails_the_history_and_what_waited_there_is_kept(simulated, disk):
    box = simulated()
    box.receivers["hook"].answer = lambda message: DOWN
    box.live(100, [BAD])
    box.disk = disk
    box.restart()
    box.receivers["hook"].answer = lambda message: None
    assert ("alert", "other") in box.live(100, [WELL, OTHER])
    box.disk = "well"
    assert ("alert", "looper") in box.live(100)


def test_what_the_first_release_stored_is_sent_and_not_repeated(simulated):
    def item(each):
        names = ("id", "pane", "system", "owner", "subject", "state", "verdict", "says", "really")
        return {name: getattr(each, name) for name in names} | {"remedy": "", "causes": []}

    def message(each, body):
        fields = {"schema": 1, "kind": "alert", "host": "box", "at": NOW.isoformat(), "title": "t"}
        return fields | {"id": each.subject, "body": body, "findings": [item(each)]}

    at, long = NOW.timestamp(), row("long", "failed")
    rows = [BAD, OTHER, long]
    episodes = {each.id: {"began": at - 99, "told": item(each), "told_at": at} for each in rows}
    outbox = {"hook": [message(long, "x" * 3000), message(OTHER, "as it was")]}
    stored = {"alerts": json.dumps({"episodes": episodes, "outbox": outbox})}
    box = simulated(channels=("hook", "new"), stored=stored)
    assert box.live(200, rows) == [("alert", "long"), ("alert", "other")]
    assert [(each.fits, each.id == "other") for each in box.receivers["hook"].got] == [
        (True, False),
        (True, True),
    ]
    assert box.receivers["new"].said() == [("alert", "looper", "other", "long")]
    assert box.live(400, [WELL, OTHER, long])[2:] == [("recovery", "looper")]


NAMES = ("a", "b", "c")
ANSWERS = {
    "works": lambda message: None,
    "down": lambda message: DOWN,
    "refuses all": lambda message: REFUSED,
    "refuses several at once": lambda message: REFUSED if len(message.findings) > 1 else None,
    "fails on several at once": lambda message: DOWN if len(message.findings) > 1 else None,
    "fails on a": lambda message: DOWN if "units/toy/a" in message.ids else None,
    "wants a rest": lambda message: NotDelivered("HTTP 429", wait=120),
    "loses its replies": lambda message: None,
}
USABLE = ("works", "refuses several at once", "fails on several at once", "loses its replies")
"""Every alarm must reach a receiver that stays like this."""
STATES = ("running", "running", "failed", "failed", "no-linger", "stopped", "absent", "follows")
STEPS = st.one_of(
    st.tuples(st.just("rows"), st.tuples(*[st.sampled_from(STATES)] * len(NAMES))),
    st.tuples(st.just("rows"), st.sampled_from([("running",) * 3, ("failed",) * 3])),
    st.tuples(st.just("channel"), st.sampled_from(list(ANSWERS))),
    st.tuples(st.just("restart"), st.sampled_from(["stopped", "killed", "with a new channel"])),
    st.tuples(st.just("edit"), st.sampled_from(["something else", "a new channel"])),
    st.tuples(st.just("clock"), st.sampled_from([-86400 * 3, -7200, 7200, 86400 * 3])),
    st.tuples(st.just("disk"), st.sampled_from(["well", "full", "full", "locked", "hung"])),
)
FAILED, RUNNING = ("rows", ("failed",) * 3), ("rows", ("running",) * 3)


def rows_in(states):
    return [
        row(name, "failed", cause="units/toy/a") if state == "follows" else row(name, state)
        for name, state in zip(NAMES, states, strict=True)
        if state != "absent"
    ]


def take(box, action, value):
    if action == "rows":
        box.show(rows_in(value))
    elif action == "channel":
        box.receivers["hook"].answer = ANSWERS[value]
        box.receivers["hook"].loses_replies = value == "loses its replies"
    elif action == "clock":
        box.clock_error += value
    elif action == "disk":
        box.disk = value
    elif value == "something else":
        box.edit_config()
    elif value == "a new channel":
        box.add_channel(f"new{len(box.channels)}", restart=False)
    elif value == "with a new channel":
        box.add_channel(f"new{len(box.channels)}")
    else:
        box.restart(killed=value == "killed")


@settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=80,
    suppress_health_check=list(HealthCheck),
)
@given(st.lists(st.tuples(STEPS, st.sampled_from([0, 20, 60, 200])), min_size=4, max_size=14))
@example(
    [(FAILED, 60), (("disk", "full"), 0), (RUNNING, 200), (("restart", "killed"), 0), (FAILED, 0)]
)
@example([(FAILED, 0), (("channel", "fails on several at once"), 0)])
@example([(FAILED, 0), (("channel", "refuses all"), 60), (RUNNING, 60), (FAILED, 0)])
@example([(FAILED, 60), (("channel", "loses its replies"), 0), (RUNNING, 200), (FAILED, 0)])
def test_every_standing_alarm_arrives_and_every_recovery_is_true(simulated, steps):
    box = Box("debounce = 20\nrecover_after = 20\nremind_every = 0\nretry_after = 5")
    untrue = []

    def hold_to_the_truth(message):
        rows = {each.id: each for each in box.report.findings}
        for item in message.findings if message.kind == "recovery" else ():
            now = rows.get(item.id)
            if (now and now.alarming) or (item.recovered and not (now and now.verdict == "ok")):
                untrue.append(message)

    box.on_delivery = hold_to_the_truth
    try:
        for step, seconds in steps:
            take(box, *step)
            box.live(seconds)
        last = next((value for (kind, value), _ in steps[::-1] if kind == "channel"), None)
        take(box, "channel", last if last in USABLE else "works")
        box.live(1500)
    finally:
        box.end()
    assert not untrue
    alarms = {each.id: each for each in box.report.findings if each.alarming}
    for receiver in box.receivers.values():
        believed = receiver.believes()
        for each in alarms.values():
            told_as = each.cause if each.cause in alarms else each.id
            assert believed[told_as][0] in ("alert", "reminder")
