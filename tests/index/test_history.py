"""Frozen and draining gaps."""

import time
from datetime import UTC, datetime

from notgreen.demo.stage import DAY, HOUR
from tests.support import eventually

ROW = "app/observations"


def test_the_same_gap_a_day_later_is_frozen_while_new_rows_index_perfectly(home, mem, stage):
    def check(later):
        home.now = datetime.fromtimestamp(stage.now + later, UTC).isoformat()
        row = home.check("--only", "index", "--history", home / "history.sqlite").row()
        return row["state"], row["facts"]["stored"], row["facts"]["indexed"]

    mem.fail("app", mem.store("app", 16_963, age=3 * DAY))
    mem.index("app", mem.store("app", 32_254, age=DAY))
    assert check(0) == ("backlog", 49_217, 32_254)
    mem.index("app", mem.store("app", 126, age=-HOUR))
    assert check(DAY) == ("frozen", 49_343, 32_380)
    mem.index("app", range(1, 1309))
    assert check(DAY + 120) == ("draining", 49_343, 33_688)


def test_a_shrinking_gap_has_a_time_left_until_it_stops(mem, stage, look):
    gap = mem.store("app", 100, age=DAY)
    mem.fail("app", gap)
    mem.index("app", mem.store("app", 1, age=DAY))
    assert look(at=stage.now)[ROW].state == "backlog"
    mem.index("app", gap[:20])
    row = look(at=stage.now + 60)[ROW]
    assert (row.state, row.facts["per_minute"], row.facts["seconds_left"]) == ("draining", 20, 240)
    assert "about 4 min" in row.really
    assert look(at=stage.now + 5 * HOUR)[ROW].state == "backlog"
    assert look(at=stage.now + 7 * HOUR)[ROW].state == "frozen"


def test_a_counter_reset_is_no_recovery(mem, stage, look):
    mem.fail("app", mem.store("app", 100, age=DAY))
    mem.index("app", mem.store("app", 50, age=DAY))
    look(at=stage.now)
    with stage.database(mem.database) as db:
        db.execute("DELETE FROM observations WHERE id <= 60")
    mem.index("app", mem.store("app", 5, age=0))
    assert look(at=stage.now + 7 * HOUR)[ROW].state == "frozen"
    with stage.database(mem.database) as db:
        db.execute("DELETE FROM observations WHERE id > 70")
    row = look(at=stage.now + 8 * HOUR)[ROW]
    assert (row.state, row.facts["gap"], row.facts["per_minute"]) == ("frozen", 10, None)


def test_a_new_gap_of_the_same_size_is_not_frozen(mem, stage, look):
    mem.index("app", mem.store("app", 1, age=DAY))
    first = mem.store("app", 3, age=DAY)
    look(at=stage.now)
    mem.index("app", first)
    mem.store("app", 3, age=HOUR - DAY)
    assert look(at=stage.now + DAY)[ROW].state == "backlog"


def test_burnt_rows_stay_burnt_when_frozen_and_through_a_plain_catch_up(mem, worker, look):
    look(at=time.time() - 7 * HOUR)
    row = look()["billing/observations"]
    assert (row.state, row.facts["also"]) == ("burnt", ["frozen"])
    worker.behave(hold_at=mem.store("app", 1, age=DAY)[0])
    worker.start()
    eventually(lambda: "Backfill check for" in worker.log)
    rows = look()
    assert (rows["billing/observations"].state, rows[ROW].state) == ("burnt", "draining")
