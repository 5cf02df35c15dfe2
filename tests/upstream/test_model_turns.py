"""Models judged from the turns of real OpenClaw, Hermes and Claude Code."""

import pytest

from tests.upstream.openclaw import OpenClaw
from tests.upstream.test_models import check


def troubles(row):
    return {row["state"], *row["facts"].get("also", ())} - {"shared-fallback", "cooling-down"}


@pytest.mark.parametrize("version", ["2026.9.6", "2026.7.1"])
def test_a_fallback_takes_over_in_openclaw(tmp_path, model_server, version):
    def add_spare(config):
        providers, defaults = config["models"]["providers"], config["agents"]["defaults"]
        providers["spare"] = providers["mock"] | {"apiKey": "another"}
        defaults["model"]["fallbacks"], defaults["models"]["spare/m2"] = ["spare/m2"], {}

    with OpenClaw(tmp_path, model_server, version) as claw:
        claw.configure(add_spare)
        claw.start()
        model_server.status_by_model = {"m1": 404}
        assert claw.turn("hello", session="first").endswith("pong")
        assert troubles(check(claw).row(subject="mock/m1")) == {"falling-back"}
        model_server.status_by_model = {"m1": 401}
        assert claw.turn("hello", session="second").endswith("pong")

        checked = check(claw)

    assert troubles(checked.row(subject="mock/m1")) == {"refused", "falling-back"}
    assert [row["subject"] for row in checked.alarms()] == ["mock/m1"]


def test_a_token_that_openclaw_stored_is_seen_to_be_near_its_end(tmp_path, model_server):
    claw = OpenClaw(tmp_path, model_server)
    paste = "openclaw models auth paste-token --provider mock --expires-in 2d"
    claw.run("sh", "-c", f"echo a-made-up-token | {paste}")
    row = check(claw).row(subject="mock/m1")
    assert (row["state"], row["facts"]["login"]) == ("login-expiring", "mock:manual")


def test_a_fallback_takes_over_in_hermes_and_the_primary_comes_back(hermes, model_server):
    spare = {"provider": "custom", "model": "m2", "base_url": model_server.url}
    hermes.configure(lambda config: config.update(fallback_providers=[spare]))
    model_server.status_by_model = {"m1": 402}
    assert hermes.chat("hello") == "pong"
    assert troubles(check(hermes).row(subject="m1")) == {"refused", "falling-back"}
    model_server.status_by_model = {}
    hermes.chat("hello")
    assert not check(hermes).alarms()


def test_a_side_model_of_hermes_fails_in_silence(hermes, model_server):
    titles = {"provider": "custom", "model": "m2", "base_url": model_server.url}
    hermes.configure(lambda config: config.update(auxiliary={"title_generation": titles}))
    model_server.status_by_model = {"m2": 401}
    hermes.python(
        "import hermes_logging; hermes_logging.setup_logging()\n"
        "from agent.title_generator import generate_title; generate_title('Hello', 'Hi')"
    )
    assert [(row["subject"], row["state"]) for row in check(hermes).alarms()] == [("m2", "refused")]


@pytest.mark.parametrize(
    ("status", "message", "words"),
    [
        (401, "invalid x-api-key", "refused the key"),
        (400, "Your credit balance is too low to access the Anthropic API.", "out of credit"),
    ],
)
def test_claude_codes_key_and_billing_errors(claude_code, status, message, words):
    claude_code.ask("hello")
    assert check(claude_code).row(pane="models")["state"] == "ok"
    claude_code.api.refuse(status, message)
    claude_code.ask("hello", check=False)

    row = check(claude_code).row(pane="models")

    assert (row["state"], row["facts"]["primary_for"]) == ("refused", ["claude-code"])
    assert words in row["really"]
    claude_code.api.status = 200
    claude_code.ask("hello")
    assert check(claude_code).row(pane="models")["state"] == "ok"
