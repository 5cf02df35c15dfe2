import re
import subprocess

import pytest

from notgreen.config.loading import parse_config
from tests.support.budget import ID, LONG, SHORT, plant_budget
from tests.support.needs import need_programs

WARNING = 'when_over = "refuse"\n'
MISSING = '[[budget]]\npath = "~/missing.md"\nmax_chars = 5\n'


@pytest.mark.parametrize(
    ("text", "more", "status"),
    [(SHORT, "", 0), (LONG, WARNING, 1), (LONG, WARNING + MISSING, 3), (LONG, MISSING, 2)],
)
def test_the_exit_status_is_the_worst_verdict(home, text, more, status):
    plant_budget(home, text, after=more)
    assert home.run("check", "--only", "budgets").returncode == status


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["chek"], "invalid choice"),
        (["check", "--only", "job"], "no pane 'job'"),
        (["check", "--now", "yesterday"], "is not a time"),
        (["check", "--deep", "--read-only"], "read-only"),
        (["check", "--config", "/nowhere.toml"], "/nowhere.toml"),
        (["fix", "no/such/row", "restart"], "no finding has the id"),
        (["watch", "--listen", "http"], "--listen"),
        (["init", "--host", "nas"], "run it on that box"),
        (["watch", "--test-alert"], "no [[alert]]"),
    ],
)
def test_bad_usage_exits_3_and_names_the_cause(home, arguments, cause):
    done = home.run(*arguments)
    assert (done.returncode, done.stdout) == (3, "") and cause in done.stderr


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ('restrat = "R"', "did you mean restart"),
        ('logs = "r"', "already"),
        ('logs = "?!"', "not a"),
    ],
)
def test_a_bad_key_is_refused_with_its_file(home, keys, cause):
    path = home.configure(f"[keys]\n{keys}")
    said = home.run("check").stderr
    assert f"{path}: keys." in said and cause in said


def test_a_home_that_is_missing_or_holds_nothing_is_not_green(home, tmp_path):
    missing = home.check("--home", tmp_path / "typo", "--only", "jobs")
    assert missing.status == 3 and "no such folder" in missing.row()["really"]
    (tmp_path / "volume").mkdir()
    done = home.run("check", "--home", tmp_path / "volume")
    assert done.returncode == 3 and "Nothing to check" in done.stdout
    home.configure(f'[[home]]\npath = "{tmp_path / "volume"}"')
    assert "empty" in home.check("--only", "jobs").row()["really"]


def test_the_text_gives_a_fix_command_that_is_refused_without_a_yes(home):
    notes = plant_budget(home)
    assert f"notgreen fix {ID} compact" in home.run("check").stdout
    shorter = ["fix", ID, "compact", "--content", home.write("new", SHORT)]
    assert home.run(*shorter, "--dry-run").returncode == 0
    assert home.run(*shorter).returncode == 3
    assert home.run(*shorter, "--yes", "--read-only").returncode == 3
    assert notes.read_text() == LONG


def test_init_writes_what_it_found_as_lines_that_all_work_and_never_overwrites(home):
    home.write(".hermes/memories/MEMORY.md", "x" * 2200)
    assert home.run("init").returncode == 0
    path = home / ".config/notgreen/config.toml"
    text = path.read_text()
    assert parse_config(text) == parse_config("") and "hermes: " in text
    assert len(text.splitlines()) < 50 and text.splitlines().index("# [[alert]]") < 10
    blocks = [re.sub(r"(?m)^# ", "", block) for block in text.split("\n\n")]
    assert len(parse_config("\n".join(blocks)).alert) == 2
    path.write_text(next(block for block in blocks if "deliberate that" in block))
    assert home.check("--only", "budgets").status == 0
    mine = path.read_text()
    assert home.run("init").returncode == 3 and path.read_text() == mine


def test_init_all_prints_every_key_at_its_default_and_writes_nothing(home):
    text = home.run("init", "--all").stdout
    blocks = [re.sub(r"(?m)^# ", "", block) for block in text.split("\n\n")]
    settings = [block for block in blocks if not re.search(r"(?m)^\[\[", block)]
    assert len(settings) > 10
    assert parse_config("\n".join(settings)).units == parse_config("").units
    assert not (home / ".config/notgreen").exists()


def test_bash_completes_commands(home):
    need_programs("bash")
    script = home.run("completion", "bash").stdout + (
        '\nCOMP_WORDS=(notgreen ki); COMP_CWORD=1; _shtab_notgreen; echo "${COMPREPLY[@]}"'
    )
    assert subprocess.run(["bash", "-c", script], capture_output=True).stdout == b"kiosk\n"
