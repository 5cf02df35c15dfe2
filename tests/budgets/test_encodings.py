"""Files that are not plain UTF-8: how they are judged, and what an edit leaves of them."""

import subprocess
from unittest.mock import Mock

import pytest
from textual.widgets.text_area import Document

from notgreen.model.fixes import Options, Refused
from notgreen.systems.hermes.budgets.editing import EditMemory
from notgreen.systems.hermes.install import load_install
from notgreen.toolkit.budgets.editing import Editable, EditBudget
from tests.support.in_process import scope_of

TEXT = "Call José.\r\n"
FILES = {
    "powershell": (TEXT.encode("utf-16"), "unreadable"),
    "bigendian": (b"\xfe\xff" + TEXT.encode("utf-16-be"), "unreadable"),
    "utf32": (TEXT.encode("utf-32"), "unreadable"),
    "unmarked": ("Call Sam.".encode("utf-16-le"), "unreadable"),
    "appended": (b"First.\n" + "Call Sam.".encode("utf-16-le"), "unreadable"),
    "cyrillic": ("Позвони Sam".encode("utf-16-le"), "unreadable"),
    "latin": (TEXT.encode("latin-1"), "unreadable"),
    "padded": (b"Call Sam.\0\0\0\nSoon.\0\n", "ok"),
    "marked": (TEXT.encode("utf-8-sig"), "ok"),
    "plain": ("Call José \ufffd 鷺.\r\n".encode(), "ok"),
}


def test_no_runtime_gets_a_green_row_for_a_file_that_it_misreads(home):
    config = {"agents": {"entries": {name: {} for name in FILES}}}
    home.write(".openclaw/openclaw.json", config | {"meta": {"lastTouchedVersion": "2026.9.6"}})
    home.write(".claude.json", {"projects": {str(home / name): {} for name in FILES}})
    for name, (raw, _) in FILES.items():
        home.write(f".openclaw/workspace-{name}/IDENTITY.md", raw)
        home.write(f".hermes/profiles/{name}/SOUL.md", raw)
        home.write(f".hermes/profiles/{name}/memories/USER.md", raw.removeprefix(b"\xef\xbb\xbf"))
        home.write(f".claude/projects/-home-sam-{name}/memory/MEMORY.md", raw)
        home.write(f"{name}/CLAUDE.md", raw)

    checked = home.check("--only", "budgets")

    for subject in ("IDENTITY.md", "SOUL.md", "USER.md", "MEMORY.md", "CLAUDE.md"):
        states = {r["owner"].split("-")[-1]: r["state"] for r in checked.rows(subject=subject)}
        expected = {name: state for name, (_, state) in FILES.items()}
        if subject == "MEMORY.md":  # Claude Code takes the zero bytes out of this one
            expected |= {"unmarked": "ok", "appended": "ok"}
        assert states == expected, subject
    row = checked.row(owner="powershell", subject="IDENTITY.md")
    assert row["evidence"]["blocks"][0]["lines"] == ["Call José."]
    subprocess.run(row["evidence"]["snippet"], shell=True, check=True)
    assert (home / ".openclaw/workspace-powershell/IDENTITY.md").read_bytes() == TEXT.encode()


def saved(fix, typed):
    """The file after its text has been through the editor's own document."""
    opened = Document(fix.preview(Options()).editor.text).text
    options = Options(content=Document(typed(opened)).text.encode().decode())
    fix.preview(options)
    fix.run(options, Mock(backup_dir=lambda: fix.scope.home, look=lambda: None))
    return fix.target.path.read_bytes()


def editing(home, raw):
    target = Editable(path=home.write("notes/a.md", raw), counting="chars", cap=99)
    return EditBudget(scope_of(home), target)


@pytest.mark.parametrize(
    "raw",
    [
        b"one DROP\nJos\xe9's caf\xe9\n",
        b"Jos\xe9 DROP caf\xe8\xff",
        b"\xef\xbb\xbfone DROP\r\ntwo\r\n",
        b"one\r\ntwo DROP\n\nthree\rfour\r\n\r\nfive\n",
        b"one\nDROP\rtwo",
        "real \uef80 and \ufffd DROP\t \n\n".encode(),
    ],
)
def test_an_edit_changes_only_what_was_typed(home, raw):
    after = saved(editing(home, raw), lambda text: text.replace("DROP", ""))
    assert after == raw.replace(b"DROP", b"")


def test_lines_keep_their_own_ends_when_one_goes_and_a_bad_byte_can_be_retyped(home):
    fix = editing(home, b"one\ngone\r\nJos\xe9\r\ntwo\n")
    after = saved(fix, lambda text: text.replace("gone\r\n", "").replace("\uefe9", "é"))
    assert after == "one\nJosé\r\ntwo\n".encode()


def test_utf16_is_not_opened_in_the_editor(home):
    with pytest.raises(Refused, match="UTF-16") as refusal:
        editing(home, TEXT.encode("utf-16")).preview(Options())
    assert "iconv" in refusal.value.command


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a\r\n§\r\nb DROP c\r\n§\r\na\r\n", "a\r\n§\r\nb  c\r\n§\r\na\r\n"),
        ("a\r\nb\r\n§\r\nDROP\r\n§\r\nc\r\n", "a\r\nb\r\n§\r\nc\r\n"),
        ("\ufeffa \n\n § \nb § c\n", "a\n§\nb § c\n"),
        ("DROP\n§\nb\n§\nc\n§\nDROP", "b\n§\nc"),
    ],
)
def test_a_hermes_memory_loses_only_what_hermes_rejects(home, before, after):
    path, scope = home.write(".hermes/memories/MEMORY.md", before), scope_of(home)
    target = Editable(path=path, counting="distinct-entries", cap=99)
    fix = EditMemory(scope, target, load_install(scope, home / ".hermes", "default"))
    assert saved(fix, lambda text: text.replace("DROP", "")) == after.encode()
