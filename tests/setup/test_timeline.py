"""Edits and upgrades reach the timeline, and an alarm that came with an upgrade says so."""

import json

import pytest

from notgreen.engine.history.timeline import Timeline
from notgreen.readings.base import Reading

NOTE = "This was first seen within an hour of the update from 1.0 to 2.0."


def test_an_edit_and_an_upgrade_of_a_runtime_become_events(home):
    home.write(".hermes/config.yaml", "memory: {memory_char_limit: 500}")
    home.write(".hermes/.update_check", {"ver": "0.18.0"})
    home.check("--only", "budgets,setup")
    home.write(".hermes/config.yaml", "memory: {memory_char_limit: 400}")
    home.write(".hermes/.update_check", {"ver": "0.19.0"})
    home.write(".hermes/memories/MEMORY.md", "x" * 600)
    alarm = home.check("--only", "budgets,setup").row(subject="MEMORY.md")
    assert alarm["really"].endswith("within an hour of the update from 0.18.0 to 0.19.0.")
    assert alarm["facts"]["after_update"] == "0.19.0"
    events = json.loads(home.run("events", "--json").stdout)["events"]
    assert sorted((each["kind"], each["text"]) for each in events if each["pane"] == "setup") == [
        ("edited", "It was edited."),
        ("upgraded", "The version changed from 0.18.0 to 0.19.0."),
    ]


def row(pane, state, system="a", **fields):
    reading = Reading(pane=pane, system=system, owner="", subject=pane)
    return reading.finding(state, says="", really="It is so.", **fields)


def config(release):
    return row("setup", "applied", facts={"release": release})


@pytest.mark.parametrize(
    ("after", "system", "says_so"), [(3000, "a", True), (4000, "a", False), (3000, "b", False)]
)
def test_only_that_runtimes_alarms_of_that_hour_name_the_upgrade(after, system, says_so):
    timeline, well = Timeline(), row("jobs", "ok", system)
    timeline.observe([config("1.0"), well], 0)
    assert NOTE not in timeline.observe([config("2.0"), well], 10_000)[1].really
    for now in (10_000 + after, 90_000):
        alarm = timeline.observe([config("2.0"), row("jobs", "failing", system)], now)[1]
        assert alarm.really.endswith(NOTE) == says_so


def test_the_unit_that_took_the_gateway_down_names_it_too():
    timeline, unit = Timeline(), row("units", "crash-loop", "systemd")
    timeline.observe([config("1.0")], 0)
    rows = [unit, row("units", "down", cause=unit.id), config("2.0")]
    assert timeline.observe(rows, 10_000)[0].really.endswith(NOTE)


def test_a_version_that_could_not_be_told_for_a_while_is_no_upgrade():
    timeline = Timeline()
    for now, release in enumerate([None, "1.0", None, "1.0"]):
        seen = timeline.observe([config(release), row("jobs", "failing")], now * 600)
    assert seen[1].really == "It is so."
