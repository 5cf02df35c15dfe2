import os
from datetime import UTC, date, datetime, timedelta

import pytest

NOW = ("--now", "2026-10-18T12:00Z")
NEWEST = date(2026, 9, 27)


def journal(judged, extra="", path="~/j"):
    (finding,) = judged(f'[[journal]]\npath = "{path}"\n{extra}', *NOW).values()
    return finding


def touch(path, *day):
    os.utime(path, (datetime(*day, 9, tzinfo=UTC).timestamp(),) * 2)


def test_47_valid_files_are_21_days_stale_though_a_copy_refreshed_them(home):
    for back in range(47):
        touch(home.write(f"old/{NEWEST - timedelta(back)}.md", "Fine."), 2026, 10, 18)
        home.write(f"new/{date(2026, 10, 17) - timedelta(back)}.md", "Fine.")
    home.configure('[[journal]]\npath = "~/old"\n[[journal]]\npath = "~/new"')
    checked = home.check(*NOW)
    stale = checked.row(subject=str(home / "old"), state="stale", verdict="fail")
    assert (stale["facts"]["newest"], stale["facts"]["gap_days"]) == ("2026-09-27", 21)
    (calendar,) = stale["evidence"]["blocks"]
    assert calendar["missing"] == [str(NEWEST + timedelta(ahead)) for ahead in range(1, 22)]
    assert checked.alarms() == [stale]
    assert checked.status == 2


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d.md", "%Y_%m_%d.txt", "%Y.%m.%d.md", "%Y%m%d.md", "journal-%Y%m%d-2359.json"),
        *("%Y-%m-%dT23-59-00.md", "%d-%m-%Y.md", "%m-%d-%Y.md", "%d.%m.%Y.md", "%d%m%Y.md"),
        *("%d %B %Y.md", "%b %d, %Y.md", "%Y-%b-%d.md", "%A %d %b %Y.md", "%Y-%m-%d/notes.md"),
        *("%Y/%m/%d.md", "%Y/%m-%d.md", "%Y-%m/%d.md", "%Y/%B/%d.md", "%Y/%m-%B/%d.md"),
        *("%Y/%m/%Y-%m-%d.md", "%Y/%m/%d/entry.md", "%Y/%m/%d-%A.md", "%Y/%m/day-%d.md"),
        *("%Y/%m/%m-%d.md", "%Y/%m%d.md", "%Y/%b-%d.md", "%Y%m/%d.md"),
    ],
)
def test_date_spellings(home, judged, spelling):
    for back in range(47):
        home.write(f"j/{NEWEST - timedelta(back):{spelling}}", "Fine.")
    facts = journal(judged).facts
    assert (facts["newest"], facts["gap_days"], facts["entries"]) == ("2026-09-27", 21, 47)


@pytest.mark.parametrize(
    "decoy", ["2026-10-18.md", "2027-01-01.md", "README.md", ".2026-10-18.swp"]
)
def test_an_empty_future_undated_or_hidden_file_covers_nothing(home, judged, decoy):
    home.write("j/2026-09-27.md", "Fine.")
    home.write(f"j/{decoy}", "" if decoy == "2026-10-18.md" else "Text.")
    assert journal(judged).facts["gap_days"] == 21


def test_an_ambiguous_date_is_never_guessed(home, judged):
    home.write("j/09-10-2026.md", "Fine.")
    assert journal(judged).state == "unknown"
    assert "date_order" in journal(judged).really
    assert journal(judged, 'date_order = "day-first"').facts["newest"] == "2026-10-09"
    assert journal(judged, 'date_order = "month-first"').facts["newest"] == "2026-09-10"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "manifest.jsonl",
            '{"covers": "2026-09-26"}\n{"covers": "2026-09-27", "at": "2026-10-18"}',
        ),
        ("manifest.jsonl", '{"covers": "2026-09-26"}\n{"covers": "2026-09-27"}\n{"cov'),
        ("manifest.json", '{"runs": [\n{"date": "2026-09-27"}\n]}'),
        ("manifest.csv", "\ufeffwritten;Covers\r\n2026-10-18;2026-09-27\r\n"),
        ("manifest.csv", "Archive runs\n\nwritten,covers\n2026-10-18,2026-09-27\n"),
        ("manifest.csv", "Exported,2026-10-18\rwritten,covers\r2026-10-18,2026-09-27\r"),
        ("manifest.csv", "2026-09-26,ok\n2026-09-27,ok\n"),
        ("manifest.txt", "2026-09-26 ok\n2026-09-27 ok\n"),
    ],
)
def test_a_manifest_gives_the_covered_date(home, judged, name, text):
    home.write("j/part-1.tar", "Data.")
    home.write(f"j/{name}", text)
    facts = journal(judged).facts
    assert (facts["dated_by"], facts["gap_days"]) == ("manifest", 21)


def test_undated_files_go_by_mtime_and_say_so(home, judged):
    touch(home.write("j/latest.md", "Fine."), 2026, 9, 27)
    assert journal(judged).really.endswith("behind. Its newest entry was changed on 2026-09-27.")


def test_a_weekly_journal_is_given_its_week(home, judged):
    home.write("j/2026-10-12.md", "Fine.")
    assert journal(judged).state == "stale"
    assert journal(judged, 'every = "7d"').state == "ok"


def test_a_months_file_covers_up_to_its_last_write(home, judged):
    touch(home.write("j/2026-10.md", "Fine."), 2026, 10, 5)
    assert journal(judged).facts["gap_days"] == 13


def test_a_missing_folder_is_unknown_and_an_empty_one_stale(home, judged):
    assert journal(judged).state == "unknown"
    (home / "j").mkdir()
    assert journal(judged).state == "stale"


def test_names_with_a_two_digit_year_are_not_passed_by_their_mtime(home, judged):
    touch(home.write("j/09-27-26.md", "Fine."), 2026, 10, 18)
    assert journal(judged).state == "unknown"
    assert journal(judged, "by_mtime = true").state == "ok"
