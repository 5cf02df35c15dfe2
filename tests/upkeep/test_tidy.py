"""`tidy` lists, moves only cruft, and can be undone."""

import os
import time
import uuid

import pytest

from tests.support.fix_runs import fix, sudo_home

pytestmark = pytest.mark.slow

LEFTOVERS, TRANSCRIPTS = "upkeep/claude-mem/leftovers", "upkeep/openclaw/main/transcripts"
SESSIONS = ".openclaw/agents/main/sessions"
TRASH = ".local/share/Trash"


@pytest.fixture(autouse=True)
def no_installed_programs(home, monkeypatch):
    """With an `openclaw` to be found, its gateway would be asked for its version."""
    monkeypatch.setenv("PATH", str(home / "nothing"))


def aged(home, *names, days=90):
    paths = [home.write(name, f"the text of {name}") for name in names]
    for path in paths:
        os.utime(path, (time.time() - days * 86400,) * 2)
    return set(paths)


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_it_lists_first_moves_only_cruft_and_undoes(home):
    logs = ".claude-mem/logs/claude-mem"
    cruft = aged(
        home,
        f"{logs}-2026-01-01.log",
        ".claude-mem/backups/claude-mem-pre-12.4.3-2026 é.db",
        ".claude-mem/claude-mem.db.bak-cwd-remap-17",
    )
    live = ("claude-mem.db", "chroma/chroma.sqlite3", "chroma-sync-state.json")
    markers = (".cleanup-v12.4.3-applied", ".cwd-remap-applied-v1", ".env", "logs/notes.txt")
    aged(home, *(f".claude-mem/{name}" for name in (*live, *markers)))
    aged(home, f"{logs}-2025-12-01.log", days=1)
    (in_use,) = aged(home, f"{logs}-2026-01-02.log")
    (target,) = aged(home, "precious.log")
    (home / f"{logs}-2026-01-03.log").symlink_to(target)
    before = files_in(home / ".claude-mem")

    with in_use.open():
        listed = home.run("fix", LEFTOVERS, "tidy")
        assert listed.returncode == 3 and files_in(home / ".claude-mem") == before
        assert {path for path in before if f"{path}\n" in listed.stdout} == cruft
        status, result = fix(home, LEFTOVERS, "tidy")

    assert (status, result["effect"]) == (1, "improving")
    assert before.keys() - files_in(home / ".claude-mem").keys() == cruft
    assert sorted(files_in(home / TRASH / "files").values()) == sorted(before[p] for p in cruft)
    assert fix(home, LEFTOVERS, "tidy", "--undo")[0] == 0
    assert files_in(home / ".claude-mem") == before and not files_in(home / TRASH)


def test_a_transcript_that_anything_refers_to_stays(home):
    current, renamed, run, orphan, recent, writing = (f"{uuid.uuid4()}" for _ in range(6))
    home.write(".openclaw/openclaw.json", {})
    entries = {
        "agent:main:main": {"sessionId": current},
        "agent:main:reset": {"sessionId": "new", "sessionFile": f"/elsewhere/{renamed}.jsonl"},
    }
    home.write(f"{SESSIONS}/sessions.json", entries)
    home.write(".openclaw/cron/runs/job.jsonl", {"sessionId": run})
    kept = (current, f"{current}-topic-7", renamed, run, writing, f"{orphan}.trajectory", "mine")
    aged(home, *(f"{SESSIONS}/{name}.jsonl" for name in kept), f"{SESSIONS}/{writing}.jsonl.lock")
    aged(home, f"{SESSIONS}/{recent}.jsonl", days=0)
    archive = f"{current}.jsonl.reset.2026-01-01T02-44-28.408Z"
    cruft = aged(home, f"{SESSIONS}/{orphan}.jsonl", f"{SESSIONS}/{archive}")
    before = files_in(home / SESSIONS)

    assert fix(home, TRANSCRIPTS, "tidy")[0] == 0
    assert before.keys() - files_in(home / SESSIONS).keys() == cruft

    newcomer = home.write(f"{SESSIONS}/{orphan}.jsonl", "written since")
    assert fix(home, TRANSCRIPTS, "tidy", "--undo")[0] == 1
    assert newcomer.read_text() == "written since" and (home / SESSIONS / archive).exists()


def test_nothing_is_cruft_behind_a_link_or_beside_a_damaged_or_missing_store(home, tmp_path):
    aged(home, "outside/claude-mem-pre-1.db", ".claude-mem/claude-mem.db")
    (home / ".claude-mem/backups").symlink_to(home / "outside")
    aged(home, "outside/agent.log.1", "outside/agent.log.2", ".hermes/memories/USER.md.bak.17")
    (home / ".hermes/logs").symlink_to(home / "outside")
    home.write(".openclaw/openclaw.json", {"agents": {"list": [{"id": "main"}, {"id": "ops"}]}})
    home.write(f"{SESSIONS}/sessions.json", {"agent:main:main": {"sessionId": 7}})
    aged(
        home,
        *(f".openclaw/agents/{name}/sessions/{uuid.uuid4()}.jsonl" for name in ("main", "ops")),
    )
    aged(
        home,
        ".openclaw/cron/jobs.json",
        ".openclaw/cron/jobs.json.bak",
        ".openclaw/openclaw.json.bak",
    )

    checked = home.check("--only", "upkeep")

    assert not checked.rows(state="cruft")
    assert checked.row(subject="openclaw/upkeep-transcripts-main")["state"] == "unknown"


def test_under_sudo_the_trash_is_the_owners(home):
    with sudo_home() as theirs:
        aged(theirs, ".hermes/config.yaml.corrupt.17.bak", ".hermes/SOUL.md")
        status, result = fix(theirs, "upkeep/hermes/default/leftovers", "tidy")
        assert (status, result["backups"][0]["path"]) == (0, str(theirs / TRASH))
        assert not theirs.owned_by_root()
