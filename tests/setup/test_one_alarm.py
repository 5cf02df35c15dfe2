"""A settings file that is broken is one failure, and it makes nothing else look healthy."""

import json


def only_failure(checked):
    (root,) = [row for row in checked.alarms() if not row["cause"] and row["pane"] != "mounts"]
    assert (root["pane"], root["state"]) == ("setup", "invalid")
    return root


def test_a_missing_comma_in_openclaws_config(home):
    home.write(".openclaw/openclaw.json", '{\n  "a": 1\n  "b": 2\n}')
    checked = home.check()
    root = only_failure(checked)
    assert root["really"].startswith("openclaw.json is not valid JSON5 near line 3.")
    assert {row["cause"] for row in checked.rows(state="unknown")} == {root["id"]}


def test_openclaws_last_good_copy_keeps_its_other_alarms_in_sight(home):
    home.write(".openclaw/openclaw.json", "{,}")
    home.write(".openclaw/openclaw.json.last-good", {"agents": {"list": [{"id": "shop"}]}})
    home.write(".openclaw/workspace/skills/bare/SKILL.md", "No description.")
    found = {row["id"]: row["state"] for row in home.check("--only", "setup").alarms()}
    assert found == {
        "setup/openclaw/openclaw.json": "invalid",
        "setup/openclaw/shop/skill:bare": "not-loaded",
    }


def test_broken_yaml_never_lifts_a_cap_that_was_passed(home):
    home.write(".hermes/memories/MEMORY.md", "x" * 600)
    config = "memory:\n  memory_char_limit: 500\n"
    home.write(".hermes/config.yaml", config + "a: [\n")
    unseen = home.check("--only", "budgets,setup")
    root = only_failure(unseen)
    assert unseen.row(subject="MEMORY.md")["state"] == "unknown"
    assert unseen.row(subject="MEMORY.md")["cause"] == root["id"]

    home.write(".hermes/config.yaml", config)
    assert home.check("--only", "budgets,setup").row(subject="MEMORY.md")["state"] == "over"
    home.write(".hermes/config.yaml", config + "a: [\n")
    assert home.check("--only", "budgets").row(subject="MEMORY.md")["state"] == "over"


def test_a_plugin_is_not_enabled_by_a_file_that_claude_code_ignores(home):
    home.write(".claude-mem/settings.json", {})
    settings = {"enabledPlugins": {"claude-mem@thedotmack": True}, "cleanupPeriodDays": 0}
    for text, state in ((json.dumps(settings), "narrow-scope"), ("{,}", "unknown")):
        home.write(".claude/settings.json", text)
        checked = home.check("--only", "upkeep,setup")
        scope = next(row for row in checked.rows(pane="upkeep") if row["id"].endswith("scope"))
        assert (scope["state"], scope["cause"]) == (state, only_failure(checked)["id"])


def test_claude_codes_list_of_projects_cut_short(home):
    home.write(".claude/settings.json", {})
    home.write(".claude.json", '{"projects": {')
    checked = home.check("--only", "budgets,setup")
    assert only_failure(checked)["subject"] == ".claude.json"
    assert checked.alarms(pane="budgets")
