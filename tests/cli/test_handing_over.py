import re
import shlex

import pytest
import yaml
from markdown_it import MarkdownIt

from notgreen.cli.parser import build_parser
from notgreen.model.events import Events
from notgreen.model.evidence import Evidence, Lines
from notgreen.ui.anonymity import anonymous
from notgreen.ui.diagnosis import diagnosis
from tests.ui.fake_box import FakeBox, event, row, shown


def box_of(*rows):
    box = FakeBox(list(rows))
    box.report.user, box.report.homes = "kim", ["/srv/people/kim"]
    return box


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("/srv/people/kim/.toy/x is missing", "~/.toy/x is missing"),
        ("/home/other/x and -home-kim-shop", "/home/<user>/x and -home-<user>-shop"),
        ("Kim ran it on lanbox.", "<user> ran it on <host>."),
        ("http://gpu.lan:8080/v1, 192.168.1.20", "http://<host>:8080/v1, <host>"),
        ("nas:/export is hung", "<host>:/export is hung"),
        ("sam wrote in main:irc:dm:sam", "••• wrote in main:irc:dm:•••"),
        ("main:telegram:dm:42 at 19:42", "main:telegram:dm:••• at 19:42"),
        ("in agent:ops:signal:group:gone", "in agent:ops:signal:group:•••"),
        ("to +4915550100123 and -1001234567890", "to ••• and •••"),
        ("user=Sam chat=42 msg='see you at 8' x=1", "user=••• chat=••• msg=•••"),
        ('{"chatId":77,"text":"hello"}', '{"chatId":•••,"text":•••'),
        ("lee@example.org, @lee:example.org, @lee_bot", "<address>, •••, @•••"),
    ],
)
def test_names_are_masked(text, masked):
    chats = [
        row(f"agent:main:{key}", "answered", "chats") for key in ("irc:dm:sam", "telegram:dm:42")
    ]
    mount = row("/mnt/x", "hung", "mounts", facts={"device": "nas:/export"})
    assert anonymous(text, box_of(*chats, mount).report) == masked


@pytest.mark.parametrize(
    "text",
    [
        "skimmed 38,590,000 rows in 2026.9.6 at 2026-12-26 19:49:08",
        "http://127.0.0.1:18789 and https://api.telegram.org",
        "postgresql@15-main.service and getty@tty1.service need @scope/package",
    ],
)
def test_what_names_nobody_stays(text):
    assert anonymous(text, box_of(row("a")).report) == text


async def test_a_report_has_the_row_its_cause_its_log_and_its_timeline():
    cause = row("gateway", "down", has_logs=True, evidence=Evidence(remedy="Start it."))
    chat = row("agent:main:irc:dm:sam", "unanswered", "chats", cause=cause.id)
    box = box_of(cause, chat, row("other", "failed"))
    box.happened = Events(events=[event("gateway", 5), event("other", 9)])
    text = await diagnosis(box, chat)
    assert re.findall("^#+ (.*)", text, re.MULTILINE)[1:] == [
        *("Versions", "FAIL in chats: unanswered", "FAIL in units: down", "Its log"),
        "Timeline of the last 7 days",
    ]
    assert "Start it." in text and "line 99 of" in text and "It does not answer." in text
    assert "sam" not in text and "other" not in text
    assert "other is failed" in await diagnosis(box)


async def test_memory_is_left_out_and_foreign_text_stays_text():
    cut = Evidence(blocks=[Lines("Cut", ["The door code is 4417."], 9)])
    full = row("MEMORY.md", "full", "budgets", quote="Its code is 4417.", evidence=cut)
    odd = row("odd", "failed", quote="\n```\n# Heading\n![x](y)")
    text = await diagnosis(box_of(full, odd))
    assert "4417" not in text and "1 line left out" in text
    html = MarkdownIt().render(text)
    assert "# Heading" in html and "<img" not in html


async def test_y_copies_the_report_of_the_open_row():
    async with shown(FakeBox([row("looper", "crash-loop")])) as ui:
        await ui.press("enter", "Y")
        await ui.sees("notgreen report units/toy/looper")
        assert "## FAIL in units: crash-loop" in ui.app.clipboard


def test_the_command_masks_a_real_home(home):
    notes = home.write("notes.md", "The door code is 4417.\n" * 20)
    home.configure(f'[[budget]]\npath = "{notes}"\nmax_chars = 100\n')
    found = home.check().row(pane="budgets")
    text = home.run("report", found["id"]).stdout
    assert "truncated" in text and "~/notes.md" in text
    assert str(home.path).lstrip("/") not in text and "4417" not in text
    missing = home.run("report", "budgets/nothing")
    assert missing.returncode == 3 and "no finding has the id" in missing.stderr


def test_the_skill_names_only_commands_that_exist_and_change_nothing(home):
    text = home.run("skill").stdout
    header = yaml.safe_load(text.split("---")[1])
    assert header["name"] == "notgreen" and len(header["description"]) <= 60
    commands = re.findall(r"notgreen ((?:check|why|events|report) [^`\n]*)", text)
    assert len(commands) > 5
    assert all(build_parser().parse_args(shlex.split(each)).read_only for each in commands)


def test_the_skill_is_installed_for_each_runtime_that_is_there(home):
    assert "no agent was found" in home.run("skill", "--install").stderr
    home.write(".openclaw/openclaw.json", "{}")
    home.write(".hermes/profiles/work/config.yaml", "")
    theirs = home.write(".hermes/skills/notgreen/SKILL.md", "my own")
    assert "read-only" in home.run("skill", "--install", "--read-only").stderr
    assert theirs.read_text() == "my own"
    for _ in range(2):
        assert home.run("skill", "--install").returncode == 0
    folders = {str(p.parents[2].relative_to(home.path)) for p in home.path.rglob("SKILL.md")}
    assert folders == {".openclaw", ".hermes", ".hermes/profiles/work"}
    assert theirs.with_suffix(".md.bak").read_text() == "my own"
