"""Homes that the real programs wrote."""

import hashlib

import pytest


def states(checked):
    return {row["subject"]: row["state"] for row in checked.rows(pane="setup")}


def test_openclaw_with_a_rejected_config_and_broken_extensions(capture):
    home = capture("traffic-openclaw")
    checked = home.check("--only", "setup")
    assert states(checked) == {
        "openclaw.json": "invalid",
        **dict.fromkeys(["scan-receipts", "calendar"], "not-loaded"),
        **dict.fromkeys(["recipes", "wipe-cache", "greeter"], "loaded"),
        **dict.fromkeys(["old-garden", "ollama", "parked"], "off"),
        "clock": "unproven",
    }
    config = checked.row(subject="openclaw.json")
    digest = hashlib.sha256((home / ".openclaw/openclaw.json").read_bytes()).hexdigest()
    facts = {"key": "agents.defaults.model.fallback", "line": 99, "release": "2026.9.6"}
    assert (facts | {"revision": digest[:12]}).items() <= config["facts"].items()
    assert "cannot start" in config["really"]
    assert "receipt-ocr" in checked.row(subject="scan-receipts")["facts"]["reason"]


def test_hermes_with_a_broken_plugin_and_a_skill_that_lacks_a_key(capture):
    checked = capture("traffic-hermes").check("--only", "setup")
    assert states(checked) == {
        "config.yaml": "applied",
        **dict.fromkeys(["ticket-sync", "crm-lookup"], "not-loaded"),
        **dict.fromkeys(["calendar", "recipes"], "unproven"),
        "greeter": "loaded",
        "mac-notes": "off",
    }
    assert "ticket_client" in checked.row(subject="ticket-sync")["facts"]["reason"]
    assert "CRM_API_KEY" in checked.row(subject="crm-lookup")["really"]


@pytest.mark.parametrize("release", ["2026.4.15", "2026.7.1", "2026.9.6"])
def test_each_generation_of_openclaw_is_quiet_until_its_config_is_edited(capture, release):
    home = capture(f"openclaw-{release}")
    assert states(home.check("--only", "setup")) == {"openclaw.json": "applied"}
    path = home / ".openclaw/openclaw.json"
    path.write_text(path.read_text() + "// edited")
    assert states(home.check("--only", "setup")) == {"openclaw.json": "unproven"}
