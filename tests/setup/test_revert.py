"""Putting back the last config that ran."""

import hashlib
import json

import pytest

from notgreen.model.fixes import Options, Refused
from notgreen.toolkit.setup.masking import masked
from notgreen.toolkit.setup.revert import Revert, Sources
from tests.setup.conftest import setup_rows
from tests.support.fix_runs import fix
from tests.support.in_process import scope_of

GOOD = (
    '{\n  "model": "opus",\n  "env": {"ANTHROPIC_API_KEY": "first-secret", "A_TOKEN": "abc"}\n}\n'
)
ROW = "setup/claude-code/user/settings.json"


def preview(home, path, **sources):
    return Revert(scope_of(home), path, Sources(**sources)).preview(Options())


def test_it_shows_the_difference_keeps_the_broken_file_and_never_stores_a_secret(home):
    path = home.write(".claude/settings.json", GOOD)
    path.chmod(0o640)
    assert setup_rows(home, "claude_code")["settings.json"].fixes == []
    (kept,) = (home / ".local/state/notgreen/configs").iterdir()
    assert "first-secret" not in kept.read_text() and '\\"abc' not in kept.read_text()

    broken = GOOD.replace('"abc"}', '"abc", "NEW_KEY" "second-secret"},')
    path.write_text(broken)
    assert preview(home, path).blocks[0].lines == [
        "line 3",
        '-   "env": {"ANTHROPIC_API_KEY": "[redacted]", "A_TOKEN": "[redacted]", '
        '"NEW_KEY" "[redacted]"},',
        '+   "env": {"ANTHROPIC_API_KEY": "[redacted]", "A_TOKEN": "[redacted]"}',
    ]
    status, result = fix(home, ROW, "revert")
    assert (status, path.read_text(), path.stat().st_mode & 0o777) == (0, GOOD, 0o640)
    assert (home / result["backups"][0]["path"]).read_text() == broken


def test_it_refuses_rather_than_write_a_config_without_its_secret(home):
    path = home.write(".claude/settings.json", GOOD)
    setup_rows(home, "claude_code")
    path.write_text(GOOD[:30])
    assert setup_rows(home, "claude_code")["settings.json"].fixes == []
    with pytest.raises(Refused, match="a secret that is no longer in the file"):
        preview(home, path)


@pytest.mark.parametrize(
    "edited",
    [
        json.dumps({"a": {"b": 1, "evry": 2}, "c": 3}, indent=2),
        json.dumps({"a": {"evry": 2, "b": 1}, "c": 3}, indent=2),
        json.dumps({"a": {"b": 1}, "c": 3}, indent=2).replace("},", "}"),
    ],
)
def test_a_slip_of_one_line_is_undone_with_no_copy_if_the_hash_agrees(home, edited):
    good = json.dumps({"a": {"b": 1}, "c": 3}, indent=2)
    path, older = home.write("config", edited), home.write("config.bak", "{}")
    found = preview(home, path, ran=hashlib.sha256(good.encode()).hexdigest(), copies=(older,))
    assert found.steps[1] == "Put back the last config that ran"
    guessed = preview(home, path, ran="0" * 64, copies=(older,))
    assert guessed.steps[1] == f"Put back {older}" and "may be older" in guessed.could_lose[1]


@pytest.mark.parametrize(
    "text",
    [
        "botToken: s3cr3t",
        "token: 's3cr3t', mode: 'token'",
        '"mode": "token",\n"token": "s3cr3t',
        '"args": ["--api-key",\n "s3cr3t"]',
        "args:\n- --token\n- s3cr3t",
        '"Authorization": "Bearer s3cr3t"',
        '"DB": "postgres://me:s3cr3t@db/x"',
        '"PAT": "s3cr3t0123456789abcdefghij"',
    ],
)
def test_secrets_are_found_in_text_that_does_not_parse(text):
    assert "s3cr3t" not in masked(text, [], lambda secret: "[x]")


def test_ordinary_settings_are_not_masked():
    text = '"maxTokens": 4096, "model": "anthropic/claude-sonnet-4-5-20250929", "apiKey": "${KEY}"'
    assert masked(text, [], lambda secret: "[x]") == text
