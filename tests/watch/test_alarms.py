"""What is said, and when."""

import pytest

from notgreen.model.agents import Agent
from notgreen.model.findings import Acknowledgement, Source
from tests.ui.fake_box import NOW, row

BAD, WELL = row("looper", "crash-loop"), row("looper")
BLIND = row("source", "unknown", id="units/source/toy", facts={"source_state": "timed-out"})
LOGIN, REPAIRED = row("login", "no-answer", "models"), row("login", "ok", "models")


def victims(cause=None, well=0, **fields):
    """Ten chats and four jobs, of which the first `well` work."""
    names = [(f"chat{n}", "chats", "unanswered", "answered") for n in range(10)]
    names += [(f"job{n}", "jobs", "failing", "ok") for n in range(4)]
    return [
        row(name, good, pane) if number < well else row(name, bad, pane, cause=cause, **fields)
        for number, (name, pane, bad, good) in enumerate(names)
    ]


@pytest.fixture
def told(simulated):
    """What is said over spells of (seconds, rows), with a restart after each."""

    def run(*spells, settings=""):
        box = simulated(settings)
        for seconds, rows in spells:
            said = box.live(seconds + 1, rows)
            box.restart()
        run.messages = box.receivers["hook"].got
        return said

    return run


def test_a_fault_is_told_once_and_so_is_its_recovery(told):
    assert told((900, [BAD]), (900, [WELL])) == [("alert", "looper"), ("recovery", "looper")]
    assert told.messages[-1].title == "box: looper recovered"


def test_a_row_that_vanished_is_not_said_to_have_recovered(told):
    told((100, [BAD]), (900, []))
    assert told.messages[-1].title == "box: looper is gone"


def test_nor_is_one_that_was_switched_off(told):
    told((100, [BAD]), (900, [row("looper", "stopped")]))
    assert told.messages[-1].title == "box: looper is now stopped"
    assert not told.messages[-1].findings[0].recovered


def test_a_unit_does_not_recover_while_its_gateway_is_down(told):
    down = row("gateway", "down", facts={"run_by": BAD.id})
    said = told((100, [BAD]), (250, [WELL]), (900, [row("looper", "stopped"), down]))
    assert said == [("alert", "looper"), ("alert", "gateway")]


def test_a_gateway_that_no_unit_runs_is_told_like_any_other(told):
    assert told((100, [row("gateway", "down", facts={"run_by": None})])) == [("alert", "gateway")]


def test_a_repair_that_is_not_yet_proven_is_no_recovery(told):
    spells = [(900, [row("sync", state, "jobs")]) for state in ("broken", "unproven", "ok")]
    assert told(*spells[:2]) == [("alert", "sync")]
    assert told(*spells)[-1] == ("recovery", "sync")


def test_a_blip_is_not_told(told):
    assert told((30, [BAD]), (900, [WELL])) == []


@pytest.mark.parametrize("period", [10, 120])
def test_flapping_is_one_alert(told, period):
    assert told(*[(period, [BAD]), (period, [WELL])] * 20) == [("alert", "looper")]


def test_slow_flapping_goes_quiet(told):
    said = told(*[(500, [BAD]), (500, [WELL])] * 6)
    assert [kind for kind, _ in said] == ["alert", "recovery", "alert"]


def test_getting_worse_is_told_and_easing_is_not(told):
    mild = row("looper", "no-linger")
    assert told(*[(100, [mild]), (100, [BAD])] * 2) == [("alert", "looper")] * 2


def test_standing_alarms_share_one_reminder(told):
    spells = (300, [BAD]), (1000, [BAD, row("other", "failed")])
    assert told(*spells, settings="remind_every = 1000")[2:] == [("reminder", "looper", "other")]


def test_a_row_that_cannot_be_seen_has_not_recovered(told):
    said = told((100, [BAD]), (900, [BLIND]), (100, [BAD]))
    assert said == [("alert", "looper"), ("alert", "source")]


def test_a_source_that_answers_again_has_recovered(simulated):
    box = simulated()
    box.live(100, [BLIND])
    box.live(900, [WELL], sources=[Source(name="toy", state="read")])
    assert box.receivers["hook"].got[-1].body == "source recovered. It can be read again."


def test_a_read_that_never_ends_holds_up_no_alert_for_long(simulated):
    assert simulated().live(200, [BAD], reading=["jobs"]) == [("alert", "looper")]


def test_an_acknowledged_row_is_neither_told_again_nor_recovered(told):
    known = row("looper", "crash-loop", acknowledged=Acknowledgement("known", NOW))
    said = told((100, [BAD]), (2000, [known]), settings="remind_every = 500")
    assert said == [("alert", "looper")]


def test_one_cause_is_one_alert_that_names_what_it_took_down(simulated):
    def agent(name, state, cause):
        return Agent(
            id=name, name=name, system="toy", runs_on="Toy", state=state, verdict="fail",
            really="", cause=cause,
        )  # fmt: skip

    agents = [agent("main", "not-answering", LOGIN.id), agent("shop", "not-answering", "other")]
    box = simulated()
    assert box.live(900, [LOGIN, *victims(LOGIN.id)], agents=agents) == [("alert", "login")]
    (message,) = box.receivers["hook"].got
    assert message.title == "box: FAIL main is not answering: login gives no answer"
    assert "main is not answering because of this.\n" in message.body
    assert (
        "It also took down 10 chats (chat0, chat1, chat2, chat3, chat4 and 5 more)"
        " and 4 jobs (job0, job1, job2 and job3)." in message.body
    )
    assert "job3 (failing)" in message.findings[0].causes


@pytest.mark.parametrize("later", [10, 50])
def test_a_cause_that_is_found_a_moment_later_is_still_the_one_alert(told, later):
    assert told((later, victims()), (900, [LOGIN, *victims(LOGIN.id)])) == [("alert", "login")]


def test_alarms_that_begin_moments_apart_share_a_message(told):
    assert len(told((10, victims(well=7)), (900, victims()))) == 1


def test_consequences_that_were_told_do_not_recover_when_their_cause_is_found(told):
    said = told((100, victims()), (900, [LOGIN, *victims(LOGIN.id)]))
    assert [each[0] for each in said] == ["alert", "alert"] and said[1] == ("alert", "login")


def test_consequences_that_linger_make_no_storm_and_are_not_forgotten(told):
    one_by_one = [(400, [REPAIRED, *victims(well=well)]) for well in (0, 3, 9, 14)]
    said = told((100, [LOGIN, *victims(LOGIN.id)]), *one_by_one)
    assert [(kind, len(rows)) for kind, *rows in said] == [
        ("alert", 1),
        ("recovery", 1),
        ("reminder", 14),
        ("recovery", 14),
    ]
    assert "Not yet seen to work again: 10 chats" in told.messages[1].body


def test_consequences_that_pass_with_their_cause_say_nothing(told):
    spells = (200, [REPAIRED, *victims()]), (900, [REPAIRED, *victims(well=14)])
    said = told((100, [LOGIN, *victims(LOGIN.id)]), *spells)
    assert said == [("alert", "login"), ("recovery", "login")]


def test_a_consequence_with_a_fault_of_its_own_speaks_up(told):
    spells = (100, [LOGIN, *victims(LOGIN.id)[-1:]]), (100, [REPAIRED, *victims(quote="403")[-1:]])
    assert told(*spells) == [("alert", "login"), ("alert", "job3")]


def test_acknowledging_a_cause_does_not_let_loose_its_consequences(told):
    known = row("login", "no-answer", "models", acknowledged=Acknowledgement("known", NOW))
    spells = [(200, [cause, *victims(LOGIN.id)]) for cause in (LOGIN, known)]
    assert told(*spells) == [("alert", "login")]


def test_rows_that_blame_each_other_are_still_told(told):
    rows = [row(a, "failed", cause=f"units/toy/{b}") for a, b in ("ab", "ba")]
    assert told((100, rows)) == [("alert", "b")]


def test_a_channel_for_failures_hears_of_a_lesser_cause_that_made_some(simulated):
    box = simulated()
    pager = box.add_channel("pager", 'verdicts = ["fail"]')
    box.live(100, [BLIND])
    assert pager.said() == []
    box.live(100, [BLIND, *victims(BLIND.id)])
    assert pager.said() == [("alert", "source")]
