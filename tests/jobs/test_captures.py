"""The homes that the real programs wrote, against what is known to be true of them."""

import json
import sqlite3
from contextlib import closing

import pytest

INBOX_TRIAGE = "863c8ac8-d44b-4a34-9108-da86ad4df388"
OLDER = {
    "inbox-triage": "ok",
    "weekly-report": "failing",
    "notes-backup": "skipping",
    "evening-summary": "failing",
    "best-effort-ping": "undelivered",
    "water-reminder": "never-ran",
    "stretch-nudge": "hollow",
    "old-newsletter": "disabled",
    "renew-domain": "not-due",
    **{f"jira-sync-{time}": "never-ran" for time in ("morning", "midday", "evening")},
}
STATES = {
    "openclaw-2026.4.15": OLDER,
    "openclaw-2026.7.1": OLDER,
    "openclaw-2026.9.6": {
        **dict.fromkeys(["jira-sync", "attic-check"], "never-ran"),
        **dict.fromkeys(["schema-report", "evening-summary"], "failing"),
        **dict.fromkeys(["morning-brief", "heartbeat-main"], "ok"),
        **dict.fromkeys(["new-year-reminder", "Memory Dreaming Promotion"], "not-due"),
        **{
            f"skill-collection-review-{of}": "not-due"
            for of in ("main", "research", "ops", "scribe")
        },
        "weekly-digest": "skipping",
        "quiet-announce": "undelivered",
        "placeholder-sync": "hollow",
        "old-backup": "disabled",
    },
    "hermes-0.19.0": {
        **dict.fromkeys(["archive-to-nas", "weekly-review", "one-off-export"], "failing"),
        "nightly-journal": "ok",
        "disk-report": "undelivered",
        "inbox-triage": "resting",
        "monthly-report": "not-due",
        "ticket-sync": "disabled",
    },
}
# Executed, skips in a row, errors in a row.
COUNTS = {
    "openclaw-2026.4.15": {
        "jira-sync-morning": (0, 8, 0),
        "inbox-triage": (1, 0, 0),
        "weekly-report": (3, 0, 3),
        "notes-backup": (1, 2, 0),
        "water-reminder": (0, 1, 0),
    },
    "openclaw-2026.7.1": {
        "jira-sync-morning": (0, 7, 0),
        "inbox-triage": (2, 0, 0),
        "weekly-report": (3, 0, 3),
        "notes-backup": (2, 2, 0),
        "water-reminder": (0, 2, 0),
    },
    "openclaw-2026.9.6": {
        "jira-sync": (0, 5, 0),
        "weekly-digest": (1, 3, 0),
        "attic-check": (0, 3, 0),
        "schema-report": (2, 0, 2),
        "evening-summary": (1, 0, 1),
        "morning-brief": (1, 0, 0),
    },
    "hermes-0.19.0": {
        "archive-to-nas": (3, 0, 3),
        "weekly-review": (1, 0, 1),
        "nightly-journal": (1, 0, 0),
        "monthly-report": (0, 0, 0),
    },
}


@pytest.mark.parametrize("name", STATES)
def test_every_job_has_its_true_state_and_counts_in_any_zone(capture, name):
    checked = capture(name).check("--only", "jobs", env={"TZ": "Pacific/Kiritimati"})
    assert {row["subject"]: row["state"] for row in checked.rows()} == STATES[name]
    for subject, counts in COUNTS[name].items():
        facts = checked.row(subject=subject)["facts"]
        assert (facts["executed"], facts["skip_streak"], facts["error_streak"]) == counts, subject


@pytest.mark.parametrize(
    ("name", "store"),
    [
        ("openclaw-2026.9.6", ".openclaw/state/openclaw.sqlite"),
        ("openclaw-2026.4.15", ".openclaw/cron/jobs.json"),
        ("hermes-0.19.0", ".hermes/cron/jobs.json"),
    ],
)
def test_a_store_that_is_cut_short_is_unknown_and_named(capture, name, store):
    home = capture(name)
    home.write(store, (home / store).read_bytes()[:3000])
    (only,) = home.check("--only", "jobs").rows()
    assert only["state"] == "unknown" and store in only["really"]


def test_a_run_recorded_as_ok_whose_transcript_ends_in_an_error_is_failing(capture):
    home = capture("openclaw-2026.4.15")
    run = json.loads((home / ".openclaw/cron/runs" / f"{INBOX_TRIAGE}.jsonl").read_text())
    path = home / f".openclaw/agents/main/sessions/{run['sessionId']}.jsonl"
    events = [json.loads(line) for line in path.read_text().splitlines()]
    reply = [e["message"] for e in events if e.get("message", {}).get("role") == "assistant"][-1]
    reply |= {"content": [], "stopReason": "error", "errorMessage": "HTTP 400"}
    path.write_text("".join(f"{json.dumps(event)}\n" for event in events))
    row = home.check("--only", "jobs").row(subject="inbox-triage")
    assert (row["says"], row["state"]) == ("ok", "failing") and "HTTP 400" in row["really"]


def test_a_daily_hermes_job_whose_next_run_jumped_ahead_is_overdue(capture):
    home, ran = capture("hermes-0.19.0"), "2026-12-21T03:00:09+00:00"
    store = json.loads((home / ".hermes/cron/jobs.json").read_text())
    job = next(each for each in store["jobs"] if each["name"] == "nightly-journal")
    job |= {"last_run_at": ran, "created_at": "2026-12-01T10:00:00+00:00"}
    home.write(".hermes/cron/jobs.json", store)
    with closing(sqlite3.connect(home / ".hermes/cron/executions.db")) as ledger, ledger:
        moved = "UPDATE executions SET claimed_at = ?1, finished_at = ?1 WHERE job_id = ?2"
        ledger.execute(moved, (ran, job["id"]))
    row = home.check("--only", "jobs", env={"TZ": "UTC"}).row(subject="nightly-journal")
    assert row["state"] == "overdue" and "12-22 03:00" in row["really"]
