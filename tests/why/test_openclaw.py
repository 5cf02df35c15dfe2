import json

import pytest
import zstandard

from tests.support.openclaw_home import RELEASES, OpenClawHome, called, said

FACT = "The boiler code is zephyr."
FILLER = "Nothing of note happened on this day.\n"


@pytest.fixture(params=RELEASES)
def claw(request, home):
    return OpenClawHome(home, request.param)


@pytest.fixture
def ask(why):
    return lambda text="BOILER  code is zephyr": why("openclaw", text)["main"]


def compaction(first_kept, summary="They talked."):
    return {"type": "compaction", "summary": summary, "firstKeptEntryId": first_kept}


def test_each_step_towards_the_prompt_changes_the_diagnosis(claw, ask):
    claw.chat("other", said("Hello."))
    assert (ask().diagnosis, ask().path) == ("never-written", None)
    claw.chat("main", said(FACT))
    assert (ask().diagnosis, ask().seen_by) == ("only-in-chat", ["only agent:main:main"])
    outside = claw.note("topics/house.md", f"# House\n\n{FACT}")
    assert (ask().diagnosis, ask().path, ask().line) == ("not-indexed", str(outside), 3)
    assert '"topics" to extraPaths' in ask().advice
    claw.note("memory/2026-10-18.md", FACT, indexed=True)
    assert ask().diagnosis == "searchable"
    claw.note("MEMORY.md", FILLER * 500 + FACT + "\n" + FILLER * 200, indexed=True)
    assert (ask().diagnosis, ask().line, ask().seen_by) == ("cut", 501, [])
    claw.note("MEMORY.md", FILLER * 500 + FACT + "\n" + FILLER * 200 + FACT)
    assert (ask().diagnosis, ask().line) == ("in-prompt", 702)
    assert "direct chats" in ask().seen_by
    assert "sub-agents" not in ask().seen_by


@pytest.mark.parametrize(
    ("events", "diagnosis"),
    [
        ([said(FACT), said("Next."), compaction("2")], "compacted-away"),
        ([said(FACT), compaction("2")], "compacted-away"),
        ([said("First."), said(FACT), compaction("1")], "only-in-chat"),
        ([said(FACT), compaction("1")], "only-in-chat"),
        ([said(FACT), compaction("2", FACT)], "only-in-chat"),
        ([said(FACT), compaction("2", FACT), compaction("2")], "compacted-away"),
        ([said(FACT), compaction("2"), said(FACT)], "only-in-chat"),
        ([called("read", path="x"), said(FACT, "toolResult")], "pruned"),
        ([said(FACT), compaction("2"), said(FACT, "toolResult")], "compacted-away"),
        ([said("Hi.", model=FACT)], "never-written"),
        (
            [
                called("edit", path="MEMORY.md", newText=FACT),
                said("Could not find the text.", "toolResult", toolCallId="c1", isError=True),
            ],
            "refused",
        ),
        (
            [called("edit", path="x.md", newText=FACT), said("Ok.", "toolResult", toolCallId="c1")],
            "only-in-chat",
        ),
    ],
)
def test_what_became_of_a_message(claw, ask, events, diagnosis):
    claw.chat("main", *events)
    assert ask().diagnosis == diagnosis


def test_after_a_reset_no_session_sees_it(claw, ask):
    claw.chat("main", said(FACT), {"type": "reset"})
    assert (ask().diagnosis, ask().seen_by) == ("only-in-chat", [])


def test_archives_are_searched_and_a_damaged_one_is_named(claw, ask):
    claw.chat("main", said("Hello."))
    stamp = "2026-12-25T02-51-14.148Z"
    damaged = claw.home.write(claw.sessions / f"a.jsonl.deleted.{stamp}.0.zst", "not zstd")
    assert (ask().diagnosis, str(damaged) in ask().advice) == ("unknown", True)
    events = "\n".join(map(json.dumps, [said("Hi."), said(FACT)])).encode()
    path = claw.sessions / f"b.jsonl.deleted.{stamp}.0.zst"
    claw.home.write(path, zstandard.compress(events))
    found = ask()
    assert (found.diagnosis, found.path, found.line) == ("only-in-chat", str(path), 2)
    assert not found.complete


def test_a_changed_note_is_searchable_only_for_what_was_indexed(claw, ask):
    claw.note("memory/a.md", "The gate is green.", indexed=True)
    path = claw.note("memory/a.md", f"The gate is green.\n{FACT}")
    assert (ask().diagnosis, "memory index" in ask().advice) == ("not-indexed", True)
    assert ask("gate is green").diagnosis == "searchable"
    path.unlink()
    assert "Only the index still holds it" in ask("gate is green").advice


@pytest.mark.parametrize("search", [{"enabled": False}, {"provider": "openai", "model": "e2"}])
def test_an_index_that_is_off_or_paused_does_not_count(home, ask, search):
    OpenClawHome(home, memory={"search": search}).note("memory/a.md", FACT, indexed=True)
    assert ask().diagnosis == "not-indexed"


def test_an_unreadable_store_is_never_taken_for_an_empty_one(home, ask):
    claw = OpenClawHome(home)
    claw.note("memory/a.md", "The gate is green.")
    home.write(claw.database, "not a database, and longer than its header would be" * 9)
    assert (ask().diagnosis, ask("gate is green").diagnosis) == ("unknown", "unknown")
    assert ask("gate is green").line == 1


def test_the_very_words_beat_similar_ones_which_are_then_named(home, ask):
    claw = OpenClawHome(home)
    claw.note("USER.md", "Boiler code: zephyr")
    assert (ask().diagnosis, ask().exact) == ("in-prompt", False)
    claw.chat("main", said(FACT))
    assert (ask().diagnosis, ask().exact) == ("only-in-chat", True)
    assert "USER.md:1 (in-prompt)" in ask().advice


def test_hidden_binary_and_installed_files_are_passed_over(home, ask):
    claw = OpenClawHome(home)
    for name in (".env", ".git/x.md", "node_modules/a/README.md"):
        claw.note(name, FACT)
    claw.note("photo.jpg", f"\0{FACT}")
    assert ask().diagnosis == "never-written"


def test_on_the_capture(capture, why):
    home = capture("openclaw-2026.9.6")

    def line_of(name, number):
        return (home / f".openclaw/{name}").read_text().split("\n")[number - 1]

    for owner, name, number, diagnosis in [
        ("main", "workspace/MEMORY.md", 239, "cut"),
        ("main", "workspace/MEMORY.md", 10, "in-prompt"),
        ("main", "workspace/topics/preferences.md", 6, "not-indexed"),
        ("main", "workspace/memory/2026-12-24.md", 6, "not-indexed"),
        ("main", "workspace/memory/2026-12-21.md", 6, "searchable"),
        ("research", "workspace-research/MEMORY.md", 6, "cut"),
        ("ops", "workspace-ops/runbooks/restore.md", 6, "searchable"),
    ]:
        found = why("openclaw", line_of(name, number))[owner]
        expected = diagnosis, str(home / f".openclaw/{name}"), number
        assert (found.diagnosis, found.path, found.line) == expected
    assert why("openclaw", "Tool sessions_spawn not found")["scribe"].diagnosis == "pruned"


@pytest.mark.parametrize("release", RELEASES[:2])
def test_on_the_older_captures(capture, why, release):
    home = capture(f"openclaw-{release}")
    for owner, name, share, diagnosis in [
        ("ops", "workspace-ops/MEMORY.md", 0.6, "cut"),
        ("main", "workspace/MEMORY.md", 0.5, "in-prompt"),
        ("main", "workspace/topics/house.md", 0.5, "searchable"),
        ("main", "workspace/topics/travel.md", 0.5, "not-indexed"),
    ]:
        text = (home / f".openclaw/{name}").read_text()
        middle = text[int(len(text) * share) :][:200]
        assert why("openclaw", middle)[owner].diagnosis == diagnosis, name


def test_the_backup_of_a_trim_is_named_but_only_for_its_own_agent(home, claw, ask):
    def back_up(session):
        events = [{"type": "session", "id": session}, said(FACT)]
        name = f".local/state/notgreen/backups/{session}/transcript.jsonl"
        return home.write(name, "\n".join(map(json.dumps, events)))

    claw.chat("main", said("What is left."))
    back_up("of-another-agent")
    assert ask().diagnosis == "never-written"
    backup = back_up("main")
    assert (ask().diagnosis, ask().path, ask().line) == ("compacted-away", str(backup), 2)
    assert "trimmed" in ask().advice and str(backup) in ask().advice


def test_the_backup_of_an_edit_is_named(home, ask):
    OpenClawHome(home).note("MEMORY.md", f"{FACT}\n{FILLER * 600}")
    edit = "fix", "budgets/openclaw/main/MEMORY.md", "compact", "--content", "-", "--yes", "--json"
    result = json.loads(home.run(*edit, input=FILLER).stdout)["result"]
    assert (ask().diagnosis, ask().path) == ("compacted-away", result["backups"][0]["path"])


@pytest.mark.parametrize(
    ("name", "diagnosis"), [("SOUL.md", "cut"), ("memory/a.md", "not-indexed")]
)
def test_words_in_a_utf16_file_were_written_but_do_not_arrive(claw, ask, name, diagnosis):
    claw.note(name, FACT.encode("utf-16"))
    assert ask().diagnosis == diagnosis
    assert "UTF-16" in ask().advice
