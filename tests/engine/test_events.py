import json
import sqlite3
import tracemalloc

import pytest

from notgreen.access.accounts import calling_user
from notgreen.engine.history import History
from notgreen.model.findings import instant
from notgreen.model.fixes import Attempt, Result
from notgreen.readings.base import Reading
from tests.support import ROOT

START = 1_798_000_000.0


def row(state, name="web", pane="units", really="It does not answer.", **fields):
    reading = Reading(pane=pane, system="s", owner="", subject=name)
    return reading.finding(state, says="", really=really, **fields)


class Timeline:
    """Each look is a launch of its own, as when `watch` and a console take turns."""

    def __init__(self, path):
        self.path = path

    async def look(self, after, *rows):
        history = History(self.path, calling_user())
        await history.sync(START + after)
        seen = history.timeline.observe(list(rows), START + after)
        history.timeline.note_departures(seen, ["units", "jobs"], START + after)
        await history.close(START + after)
        return seen

    async def events(self, since=0.0, attempts=()):
        history = History(self.path, calling_user())
        found = await history.events(since, START + 10**8, list(attempts))
        await history.close(START)
        return found

    async def told(self, **options):
        events = (await self.events(**options)).events[::-1]
        return [(int(e.at.timestamp() - START), e.kind, e.name, e.text) for e in events]


@pytest.fixture
def timeline(tmp_path):
    return Timeline(tmp_path / "history.sqlite")


async def test_a_finished_outage_leaves_its_words_and_its_length(timeline):
    await timeline.look(0, row("running"))
    await timeline.look(100, row("down"))
    await timeline.look(175, row("running"))
    assert await timeline.told() == [
        (100, "began", "web", "It does not answer."),
        (175, "ended", "web", "It is well again, after 75 s."),
    ]
    assert [event.seconds for event in (await timeline.events()).events] == [75, 75]
    assert [kind for _, kind, *_ in await timeline.told(since=START + 150)] == ["ended"]


async def test_a_healthy_box_has_no_events(timeline):
    await timeline.look(0, row("running", facts={"pid": 7}))
    await timeline.look(100, row("running", facts={"pid": 7}), row("stopped", "other"))
    assert await timeline.told() == []


async def test_a_failed_unit_that_was_stopped_is_not_called_well(timeline):
    await timeline.look(0, row("crash-loop"))
    await timeline.look(600, row("stopped"))
    assert (await timeline.told())[-1] == (600, "ended", "web", "It is stopped now, after 10 min.")


async def test_an_alarm_goes_on_while_it_cannot_be_read(timeline):
    for after, state in [(0, "down"), (100, "unknown"), (300, "down")]:
        await timeline.look(after, row(state))
    assert [kind for _, kind, *_ in await timeline.told()] == ["began"]


@pytest.mark.parametrize(("seconds", "events"), [(10, 0), (300, 2)])
async def test_only_a_lasting_failure_to_read_is_an_event(timeline, seconds, events):
    await timeline.look(0, row("unknown"))
    await timeline.look(seconds, row("running"))
    assert len(await timeline.told()) == events


async def test_a_consequence_is_left_to_its_cause(timeline):
    cause = row("down")
    await timeline.look(0, cause, row("failing", "sync", pane="jobs", cause=cause.id))
    assert [name for _, _, name, _ in await timeline.told()] == ["web"]


async def test_a_new_process_is_a_restart(timeline):
    await timeline.look(0, row("running", facts={"pid": 7}))
    await timeline.look(50, row("running", facts={"pid": 8}))
    assert await timeline.told() == [(50, "restarted", "web", "It was restarted.")]


async def test_a_fix_is_told_with_its_outcome_and_a_refused_one_is_not(timeline):
    (seen,) = await timeline.look(0, row("running"))
    attempts = [
        Attempt(
            id=effect,
            at=instant(START + 5),
            user="me",
            finding=seen.id,
            fix="restart",
            result=Result(effect=effect, summary=""),
        )
        for effect in ("fixed", "refused")
    ]
    told = await timeline.told(attempts=attempts)
    assert told == [(5, "fix", "web", "me ran the fix restart, which fixed it.")]


async def test_history_of_the_first_format_tells_its_events(timeline):
    with sqlite3.connect(timeline.path) as database:
        database.executescript((ROOT / "tests/engine/history-format-1.sql").read_text())
    found = await timeline.events()
    assert not found.missing
    assert found.events
    assert all(event.name and event.text for event in found.events)


async def test_a_history_that_cannot_be_read_says_so(timeline):
    timeline.path.write_bytes(b"not a database, and long enough to be read as one" * 99)
    assert "cannot be read" in (await timeline.events()).missing[0]


def test_the_command_prints_what_began_and_ended(home):
    notes = home.write("notes.md", "x" * 200)
    home.configure(f'[[budget]]\npath = "{notes}"\nmax_chars = 100\n')
    home.check()
    notes.write_text("x")
    printed = json.loads(home.run("events", "--since", "12h", "--json").stdout)
    mine = [event for event in printed["events"] if event["pane"] == "budgets"]
    assert [event["kind"] for event in mine] == ["began", "ended"]
    assert "It is well again" in home.run("events").stdout
    assert "--since" in home.run("events", "--since", "soon").stderr


async def test_the_timeline_takes_no_more_memory_as_measures_are_sampled(tmp_path):
    async def peak_bytes(looks):
        history = History(tmp_path / f"{looks}.sqlite", calling_user())
        for look in range(looks):
            rows = [row("down", f"web-{n}", measures={"restarts": look}) for n in range(100)]
            history.timeline.observe(rows, START + 10 * look)
        await history.sync(START + 10 * looks)
        tracemalloc.start()
        try:
            assert len((await history.events(0, START + 10**8, [])).events) == 100
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
            await history.close(START)

    assert await peak_bytes(looks=120) < 1.5 * await peak_bytes(looks=1)


@pytest.mark.parametrize("body", ['{"changes": [[', "[]", '{"changes": 7}', b"\xff\x00", ""])
async def test_one_damaged_record_leaves_the_rest_of_the_timeline(timeline, body):
    await timeline.look(0, row("down"), row("down", name="db"))
    with sqlite3.connect(timeline.path) as database:
        database.execute("UPDATE records SET body = ? WHERE key LIKE '%db'", [body])
    database.close()
    found = await timeline.events()
    assert ([event.name for event in found.events], found.missing) == (["web"], [])
