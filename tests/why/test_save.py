"""`save`: from a fact that only a chat holds to one that the prompt does."""

import json
import shlex
import subprocess
from unittest.mock import Mock

import pytest

from notgreen.engine.fixing.memories import search_and_offer
from notgreen.model.fixes import Options, Refused
from notgreen.systems.claude_code import why as claude_code
from notgreen.systems.hermes import why as hermes
from notgreen.systems.openclaw import why as openclaw
from notgreen.systems.openclaw.budgets import bootstrap
from notgreen.systems.openclaw.budgets.records import Records
from tests.support.claude_cases import CASES, lines, slug
from tests.support.fix_runs import fix, sudo_home
from tests.support.in_process import scope_of
from tests.support.openclaw_home import RELEASES, OpenClawHome, said

pytestmark = pytest.mark.slow

FACT = "The boiler code is zephyr."
HERMES = "budgets/hermes/default/MEMORY.md"


def asked(home, system, **scope):
    (search,) = system.searches(scope_of(home, **scope), FACT)
    *_, (answer,) = search_and_offer(search.scope, search, FACT)
    return answer


def saving(home, system, memory_id=None):
    (search,) = system.searches(scope_of(home), "")
    memories = search.memories(search.scope)
    memory = next(each for each in memories if memory_id in (None, each.id))
    return memory.save(search.scope)


def saved(home, system, memory_id=None, fact=FACT):
    save, options = saving(home, system, memory_id), Options(fact=fact)
    save.preview(options)
    return save.run(options, Mock(backup_dir=lambda: home.path))


def claude_chat(home, folder="project", kind="text"):
    part = {"type": kind, "text": FACT}
    row = {"type": "user", "cwd": str(home / folder), "message": {"content": [part]}}
    home.write(f".claude/projects/{slug(home / folder)}/s.jsonl", json.dumps(row))


@pytest.mark.parametrize("release", RELEASES)
def test_the_printed_command_saves_it_and_the_audit_log_never_holds_it(home, release):
    claw = OpenClawHome(home, release)
    claw.chat("main", said(FACT))
    path = claw.note("MEMORY.md", "# Notes\r\n\r\n- Old.\r\n\r\n")
    command = shlex.split(home.run("why", "boiler code").stdout.partition("to save")[2])[1:]

    unconfirmed = home.run(*command)
    assert (unconfirmed.returncode, FACT in unconfirmed.stdout) == (3, True)
    status, result = fix(home, *command[1:])

    assert (status, result["after"].partition(":")[0]) == (0, "in-prompt")
    assert path.read_bytes() == f"# Notes\r\n\r\n- Old.\r\n- {FACT}\r\n".encode()
    ours = b"".join(p.read_bytes() for p in (home / ".local/state").rglob("*") if p.is_file())
    assert b"-save-" in ours and b"zephyr" not in ours
    subprocess.run(result["backups"][0]["restore"], shell=True, check=True)
    assert FACT not in path.read_text()


def test_read_only_mode_neither_offers_nor_runs_it(home):
    claude_chat(home)
    answers = (home.run("why", FACT, "--json", *flags).stdout for flags in ([], ["--read-only"]))
    memory_id, withheld = (json.loads(each)["answers"][0]["save_to"] for each in answers)
    assert memory_id and not withheld
    assert fix(home, memory_id, "save", "--fact", FACT, "--read-only")[0] == 3
    status, result = fix(home, "budgets/claude-code/nobody/MEMORY.md", "save", "--fact", FACT)
    assert (status, "No agent here" in result["summary"]) == (3, True)
    assert not list(home.path.rglob("MEMORY.md"))


@pytest.mark.parametrize(
    ("case", "where"),
    [
        ("rules", ".claude/projects/*-project/memory/MEMORY.md"),
        ("subfolder of a repository", ".claude/projects/*-project/memory/MEMORY.md"),
        ("memory moved by the user", "moved/MEMORY.md"),
    ],
)
def test_claude_code_gets_it_in_the_memory_that_the_chat_would_load(home, case, where):
    CASES[case].plant(home.path)
    claude_chat(home, CASES[case].cwd)
    assert saved(home, claude_code, asked(home, claude_code).save_to).effect == "fixed"
    assert [path.read_text().endswith(f"- {FACT}\n") for path in home.path.glob(where)] == [True]


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("memory/MEMORY.md", lines(200), "has used its 200 lines"),
        ("memory/MEMORY.md", "x" * 24_990, "over its limit"),
        ("memory/MEMORY.md", "Olé".encode("utf-16"), "UTF-16"),
        ("../../settings.json", {"autoMemoryEnabled": False}, "autoMemoryEnabled"),
    ],
    ids=["lines", "size", "encoding", "off"],
)
def test_it_is_not_offered_where_it_would_not_arrive(home, name, text, reason):
    claude_chat(home)
    home.write(f".claude/projects/{slug(home / 'project')}/{name}", text)
    answer = asked(home, claude_code)
    assert (answer.diagnosis, answer.save_to) == ("only-in-chat", "")
    assert reason in answer.advice


def test_a_tools_output_is_not_offered(home):
    claude_chat(home, kind="tool_result")
    assert (asked(home, claude_code).diagnosis, asked(home, claude_code).save_to) == ("pruned", "")


def test_what_an_edit_removed_can_be_saved_again(home):
    path = home.write(".hermes/memories/MEMORY.md", f"One.\n§\n{FACT}")
    assert fix(home, HERMES, "compact", "--content", "-", input="One.")[0] == 0
    answer = asked(home, hermes)
    assert (answer.diagnosis, answer.save_to) == ("compacted-away", HERMES)
    assert saved(home, hermes, fact=answer.fact).effect == "fixed"
    assert path.read_text() == f"One.\n§\n{FACT}"


@pytest.mark.parametrize(
    ("fact", "reason"),
    [
        (" § ", "no words"),
        ("One.", "already holds"),
        ("x" * 2194, "1 character over its limit"),
        ("a 👩‍💻", "would withhold"),
        ("the key is [redacted]", "secret"),
        ("Jos\udce9", "not UTF-8"),
    ],
    ids=lambda value: ascii(value)[:12],
)
def test_a_fact_that_hermes_could_not_use_is_refused(home, fact, reason):
    home.write(".hermes/memories/MEMORY.md", "One.")
    with pytest.raises(Refused, match=reason):
        saving(home, hermes).preview(Options(fact=fact))


def test_a_fact_stays_one_entry_and_a_write_that_comes_first_is_kept(home):
    path = home.write(".hermes/memories/MEMORY.md", "One.\n")
    saved(home, hermes, fact="two\n§\nthree")
    assert path.read_text() == "One.\n§\ntwo § three"
    save = saving(home, hermes)
    save.preview(Options(fact=FACT))
    path.write_text("Theirs.")
    with pytest.raises(Refused, match="has changed"):
        save.run(Options(fact=FACT), Mock(backup_dir=lambda: home.path))
    assert path.read_text() == "Theirs."


def test_openclaw_keeps_to_the_total_and_to_the_file_that_it_loads(home):
    defaults = {"bootstrapTotalMaxChars": 3000}
    config = {"meta": {"lastTouchedVersion": "2026.4.15"}, "agents": {"defaults": defaults}}
    home.write(".openclaw/openclaw.json", config)
    path = home.write(".openclaw/workspace/memory.md", "- Old.")
    assert saved(home, openclaw).effect == "fixed"
    assert [each.name for each in path.parent.iterdir()] == ["memory.md"]
    with pytest.raises(Refused, match="over its limit"):
        saved(home, openclaw, fact="x" * 2990)


@pytest.mark.parametrize(
    ("written", "name"), [(["MEMORY.md"], "USER.md"), (["MEMORY.md", "USER.md"], "AGENTS.md")]
)
def test_a_file_that_openclaw_would_then_distrust_is_left_alone(home, monkeypatch, written, name):
    claw = OpenClawHome(home, "2026.9.6")
    claw.chat("main", said(FACT))
    claw.note("MEMORY.md", "- The agent wrote this.")
    records = Records(origins=dict.fromkeys(written, "agent"))
    monkeypatch.setattr(bootstrap, "records_of", lambda *_: records)
    assert asked(home, openclaw).save_to == f"budgets/openclaw/main/{name}"
    assert "group chats" in saving(home, openclaw).preview(Options(fact=FACT)).could_lose[0]
    assert saved(home, openclaw).effect == "fixed"


def test_under_sudo_a_new_memory_is_its_owners(home):
    with sudo_home() as theirs:
        theirs.write(".hermes/config.yaml", "{}")
        assert fix(theirs, HERMES, "save", "--fact", FACT)[0] == 0
        assert (theirs / ".hermes/memories/MEMORY.md").read_text() == FACT
        assert theirs.owned_by_root() == []
