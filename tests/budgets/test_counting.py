"""Each runtime's way of counting, on files at and just past their caps."""

import os
import shutil

from notgreen.config import Config
from notgreen.model.past import Past
from notgreen.rules.base import Moment
from notgreen.rules.budgets.growth import days_until_full

DAY = 86400


def by_owner(checked, subject):
    return {r["owner"]: (r["state"], r["facts"].get("used")) for r in checked.rows(subject=subject)}


def test_hermes_memories(home):
    cases = {
        "plain": ("aa\n§\nbb\n", "ok", 7),
        "crlf": ("aa\r\n§\r\nbb", "ok", 7),
        "repeated": ("aa\n§\nbb\n§\naa", "ok", 7),
        "emoji": ("aa\n§\n👍🏽", "ok", 7),
        "inline": ("aa § x\n§\nbb", "ok", 11),
        "spaced": ("aa\n§ \nbb", "ok", 8),
        "blank-lines": ("aa\n\n§\n\nbb", "drifted", 7),
        "fifty-free": ("x" * 2150, "near", 2150),
        "forty-nine-free": ("x" * 2151, "full", 2151),
        "over": ("x" * 1500 + "\n§\n" + "y" * 1500, "over", 3003),
        "bom": ("\ufeffaa\n§\nbb", "blocked", 8),
        "joiner": ("aa\n§\n👩‍💻", "blocked", 8),
        "bad-neighbour": ("aa", "dropped", 2),
        "raised": ("x" * 2200, "ok", 2200),
        "off": ("x" * 2200, "off", 2200),
    }
    for name, (text, *_) in cases.items():
        home.write(f".hermes/profiles/{name}/memories/MEMORY.md", text)
    home.write(".hermes/profiles/bad-neighbour/memories/USER.md", b"caf\xe9")
    home.write(".hermes/profiles/raised/config.yaml", "memory: {memory_char_limit: 5000}")
    home.write(".hermes/profiles/off/config.yaml", "memory: {memory_enabled: false}")

    checked = home.check("--only", "budgets")

    assert by_owner(checked, "MEMORY.md") == {name: case[1:] for name, case in cases.items()}
    cause = checked.row(subject="USER.md", state="unreadable")["id"]
    assert checked.row(state="dropped")["cause"] == cause


def test_a_hermes_context_file_has_a_cap_that_follows_the_window(home):
    cases = {
        "fits": (65536, 19986, ("near", 20000)),
        "one-over": (65536, 19987, ("truncated", 20001)),
        "roomy": (131072, 19987, ("ok", 20001)),
        "learnt": (None, 19987, ("ok", 20001)),
        "no-window": (None, 19987, ("unknown", None)),
    }
    for name, (window, chars, _) in cases.items():
        model = {"default": "m", "base_url": "http://gpu/v1/", "context_length": window}
        config = {"model": model, "terminal": {"cwd": f"~/{name}"}}
        home.write(f".hermes/profiles/{name}/config.yaml", config)
        home.write(f"{name}/AGENTS.md", "x" * chars)
    cache = "context_lengths: {'m@http://gpu/v1': 131072}"
    home.write(".hermes/profiles/learnt/context_length_cache.yaml", cache)
    home.write("fits/CLAUDE.md", "x" * 30000)

    checked = home.check("--only", "budgets")

    assert by_owner(checked, "AGENTS.md") == {name: case[2] for name, case in cases.items()}
    assert checked.row(subject="CLAUDE.md")["state"] == "off"


def test_openclaw_counts_utf16_units_and_a_bad_file_hides_no_other(home):
    cases = {
        "at-cap": ("x" * 20000 + " \n\n", "near", 20000),
        "one-over": ("x" * 20001, "truncated", 20001),
        "astral": ("🐦" * 10001, "truncated", 20002),
        "accents": ("é" * 15000, "ok", 15000),
        "crlf": ("\ufeffa\r\nb\r\n", "ok", 5),
        "raised": ("x" * 20001, "ok", 20001),
    }
    entries = {name: {} for name in [*cases, "fifo", "linked"]}
    entries["raised"] = {"bootstrapMaxChars": 30000}
    config = {"meta": {"lastTouchedVersion": "2026.9.6"}, "agents": {"entries": entries}}
    home.write(".openclaw/openclaw.json", config)
    for name, (text, *_) in cases.items():
        home.write(f".openclaw/workspace-{name}/MEMORY.md", text)
    os.mkfifo(home.write(".openclaw/workspace-fifo/SOUL.md", "calm").with_name("MEMORY.md"))
    link = home.write(".openclaw/workspace-linked/TOOLS.md", "# Tools\n").with_name("MEMORY.md")
    link.symlink_to(home.write("elsewhere.md", "note"))

    checked = home.check("--only", "budgets")

    odd = {"fifo": ("unknown", None), "linked": ("unreadable", 4)}
    assert by_owner(checked, "MEMORY.md") == {n: case[1:] for n, case in cases.items()} | odd
    assert checked.row(subject="SOUL.md")["state"] == "ok"
    assert not checked.rows(owner="fifo", subject="bootstrap total")
    assert checked.row(subject="TOOLS.md")["state"] == "off"


def test_claude_code_loads_the_head_of_its_memory_and_all_of_its_instructions(home):
    memories = {
        "short": ("note\n" * 100, "ok", 100),
        "at-cap": ("note\n" * 200, "near", 200),
        "long": ("note\n" * 200 + "the last note\n", "truncated", 201),
        "wide": (("é" * 500 + "\n") * 60, "truncated", 30059),
    }
    for name, (text, *_) in memories.items():
        home.write(f".claude/projects/-home-sam-{name}/memory/MEMORY.md", text)
    home.write(".claude/CLAUDE.md", "Ask @sam, and read @rules.md but not `@code.md`.")
    shutil.copy(home.write(".claude/rules.md", "x" * 150001), home / ".claude/code.md")
    home.write(".claude.json", {"projects": {str(home / "atlas"): {}}})
    home.write("atlas/CLAUDE.local.md", "Be brief.")

    checked = home.check("--only", "budgets")

    assert by_owner(checked, "MEMORY.md") == {name: case[1:] for name, case in memories.items()}
    assert checked.row(owner="long")["evidence"]["blocks"][0]["lines"] == ["the last note"]
    others = {r["subject"]: r["state"] for r in checked.rows() if r["subject"] != "MEMORY.md"}
    assert others == {"CLAUDE.md": "ok", "rules.md": "over", "CLAUDE.local.md": "ok"}


def test_a_declared_budget(home):
    cases = {
        "roomy": ("max_chars = 100", "ok"),
        "chars": ("max_chars = 8", "truncated"),
        "lines": ("max_chars = 100\nmax_lines = 2", "truncated"),
        "store": ('max_chars = 20\nwhen_over = "refuse"', "full"),
        "missing": ("max_chars = 100", "unknown"),
    }
    for name in cases.keys() - {"missing"}:
        home.write(name, "one\ntwo\nthree\n")
    home.configure("".join(f'[[budget]]\npath = "~/{n}"\n{case[0]}\n' for n, case in cases.items()))

    checked = home.check("--only", "budgets")

    assert {r["subject"]: r["state"] for r in checked.rows()} == {n: c[1] for n, c in cases.items()}
    for name in ("chars", "lines"):
        assert checked.row(subject=name)["evidence"]["blocks"][0]["lines"] == ["three"]
    assert not (home / "missing").exists()


def test_the_forecast_follows_growth_since_the_last_shortening():
    def days(*samples):
        past = Past({("id", "used"): [(day * DAY, used) for day, used in samples]})
        return days_until_full(
            "id", "used", 600, 1000, Moment(now=10 * DAY, config=Config(), past=past)
        )

    assert days((6, 200), (8, 400)) == 4
    assert days((2, 990), (6, 200), (8, 400)) == 4
    assert days((2, 600), (8, 600)) is None
    assert days((9.5, 100)) is None


def test_openclaws_own_report_is_believed_while_it_fits_the_file_and_the_caps(home):
    cases = {  # the file's size, then the report's size, cap and injected size
        "believed": (30000, 30000, 20000, 15000, ("truncated", 15000)),
        "cut-unexpectedly": (9000, 9000, 20000, 5000, ("truncated", 5000)),
        "edited-since": (9000, 9001, 20000, 5000, ("ok", 9000)),
        "raised-since": (9000, 9000, 5000, 5000, ("ok", 9000)),
    }
    agents = {
        "list": [{"id": name, "workspace": f"~/.openclaw/workspace-{name}"} for name in cases]
    }
    home.write(
        ".openclaw/openclaw.json", {"meta": {"lastTouchedVersion": "2026.7.1"}, "agents": agents}
    )
    for name, (size, raw, cap, injected, _) in cases.items():
        path = home.write(f".openclaw/workspace-{name}/AGENTS.md", "x" * size)
        file = {"path": str(path), "rawChars": raw, "injectedChars": injected, "truncated": True}
        report = {"workspaceDir": str(path.parent), "injectedWorkspaceFiles": [file]}
        report |= {"bootstrapMaxChars": cap, "bootstrapTotalMaxChars": 60000}
        index = {f"agent:{name}:main": {"systemPromptReport": report}}
        home.write(f".openclaw/agents/{name}/sessions/sessions.json", index)

    rows = home.check("--only", "budgets").rows(subject="AGENTS.md")

    found = {row["owner"]: (row["state"], row["facts"]["injected"]) for row in rows}
    assert found == {name: case[-1] for name, case in cases.items()}
