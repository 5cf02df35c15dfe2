"""What Claude Code loads. tests/upstream holds the same cases against the real program."""

import json
import os
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from notgreen.model.fixes import Options, Refused
from notgreen.systems.claude_code.budgets import read_own
from notgreen.systems.claude_code.install import load_install
from tests.support.claude_cases import CASES, MEMORY, Case, lines, slug
from tests.support.in_process import judged, scope_of


def readings(home, **env):
    scope = scope_of(home, env=env)
    own = read_own(scope, load_install(scope))
    return own.readings + [each for probe in own.probes for each in probe.read(scope).readings]


def rows(home, **env):
    return [row for each in readings(home, **env) for row in judged("budgets", [each]).values()]


def states(home):
    return {(row.owner.rpartition("-")[2], row.subject): row.state for row in rows(home)}


def session(home, loaded, name="s", folder="project", after=5, model="claude-opus-5-6"):
    """A transcript that began `after` seconds from now. `loaded` has the text of each path."""
    at = datetime.fromtimestamp(time.time() + after, UTC).isoformat()
    files = [
        {
            "path": str(home / path),
            "type": "AutoMem" if "MEM" in path else "Project",
            "content": text,
        }
        for path, text in loaded.items()
    ]
    events = [
        {"type": "user", "cwd": str(home / folder), "timestamp": at, "message": {"content": "hi"}},
        {"type": "attachment", "attachment": {"type": "model", "identity": {"modelId": model}}},
        *[{"type": "attachment", "attachment": {"type": "instructions", "files": files}}]
        * bool(files),
        {"type": "api-request", "version": "2.1.358"},
    ]
    path = f".claude/projects/{slug(home / folder)}/{name}.jsonl"
    home.write(path, "\n".join(map(json.dumps, events)))


@pytest.mark.parametrize("name", CASES)
def test_each_file_gets_its_state(home, name):
    planted = CASES[name].plant(home.path)
    found = [row for row in rows(home, **CASES[name].env) if "path" in row.facts]
    by_path = {Path(row.facts["path"]).resolve(): row.state for row in found}
    assert by_path == {path: state for path, (_, state) in planted.items() if state}
    assert len(by_path) == len(found) == len({row.id for row in found})


def test_the_lines_that_are_cut_keep_their_numbers_in_the_file(home):
    text = f"---\na: b\n---\n<!-- one -->\r\n{lines(200)}lost\n\n<!-- two -->\nlost too\n"
    Case({MEMORY: ("truncated", text)}).plant(home.path)
    (row,) = rows(home)
    assert (row.facts["used"], row.facts["unseen_lines"]) == (203, 2)
    assert row.evidence.blocks[0].rows == [["205", "lost"], ["208", "lost too"]]


def test_compact_counts_as_claude_code_does(home):
    Case({MEMORY: ("truncated", lines(300))}).plant(home.path)
    (reading,) = readings(home)
    fix = reading.offers["compact"](scope_of(home))
    fits = f"<!--\n{lines(50)}-->\n{lines(200, '鷺' * 120)}"
    assert not fix.preview(Options(content=fits)).needs
    with pytest.raises(Refused, match="201 lines"):
        fix.preview(Options(content=fits + "more"))
    with pytest.raises(Refused, match="over the limit of 25,000"):
        fix.preview(Options(content=lines(150, "🐦" * 101)))


def test_a_project_is_known_from_its_transcripts_and_namesakes_keep_their_rows(home):
    for number, folder in enumerate(["東京", "大阪"]):
        home.write(f"{folder}/CLAUDE.md", "x" * (160_000 * number + 1))
        session(home, {}, str(number), folder, after=-60)
    found = {Path(row.facts["path"]).parent.name: row for row in rows(home)}
    assert {name: row.state for name, row in found.items()} == {"東京": "ok", "大阪": "over"}
    assert len({row.owner for row in found.values()}) == 2


def test_a_file_above_many_projects_has_one_row(home):
    home.write(".claude.json", {"projects": {str(home / "code" / name): {} for name in "abc"}})
    for name in (".claude/settings.json", "code/a/x", "code/b/x"):
        home.write(name, "{}")
    home.write("code/CLAUDE.md", "x" * 160_000)
    (row,) = rows(home)
    assert (row.state, len(row.facts["seen_by"])) == ("over", 2)


def test_files_that_each_fit_can_be_too_much_together(home):
    rules = {f"project/.claude/rules/{n}.md": ("ok", "x" * 35_000) for n in range(4)}
    Case(rules).plant(home.path)
    assert states(home)["project", "instructions total"] == "near"
    session(home, dict.fromkeys(rules, "x"), model="claude-haiku-4-5")
    (alarm,) = [row for row in rows(home) if row.verdict != "ok"]
    assert (alarm.state, alarm.facts["used"], alarm.facts["cap"]) == ("over", 140_000, 120_000)


def test_a_current_record_outranks_our_reckoning_and_an_old_one_does_not(home):
    files = {"project/CLAUDE.md": ("ok", "@a.odd @b.md"), "project/a.odd": "", "project/b.md": ""}
    Case(files | {"project/NEW.md": ("ok", "new")}).plant(home.path)
    loaded = {"project/CLAUDE.md": "", "project/a.odd": "", "project/NEW.md": "new"}

    def subjects():
        return {subject: state for (_, subject), state in states(home).items()}

    session(home, loaded, after=-60)
    assert subjects() == {"CLAUDE.md": "ok", "a.odd": "unused", "b.md": "ok"}
    session(home, loaded)
    assert subjects() == {"CLAUDE.md": "ok", "a.odd": "ok", "b.md": "unused", "NEW.md": "ok"}


def test_a_session_that_loaded_nothing_is_no_alarm_and_does_not_speak_for_the_others(home):
    (memory, _) = Case({MEMORY: ("ok", "a"), "project/CLAUDE.md": "ok"}).plant(home.path)
    session(home, {}, "bare")
    assert {row.state for row in rows(home)} == {"off"}
    session(home, {"project/CLAUDE.md": "", str(memory): "a"}, "usual")
    os.utime(memory.parent.with_name("usual.jsonl"), (1, 1))
    assert {row.state for row in rows(home)} == {"ok"}


@pytest.mark.parametrize(("arrived", "state", "lost"), [(250, "near", 0), (100, "truncated", 150)])
def test_a_release_with_another_limit_is_believed(home, arrived, state, lost):
    (memory,) = Case({MEMORY: ("", lines(250))}).plant(home.path)
    notice = "\n\n> WARNING: MEMORY.md is 250 lines" * bool(lost)
    session(home, {str(memory): lines(arrived).strip() + notice})
    (row,) = rows(home)
    assert (row.state, row.facts["unseen_lines"]) == (state, lost)


@pytest.mark.parametrize("damage", [b"\xff\x00", b'{"cwd": 5}', b'["cwd", {"type": "user"}]'])
def test_a_damaged_transcript_changes_nothing(home, damage):
    Case({"project/CLAUDE.md": "ok"}).plant(home.path)
    home.write(f".claude/projects/{slug(home / 'project')}/s.jsonl", damage)
    assert [row.state for row in rows(home)] == ["ok"]
