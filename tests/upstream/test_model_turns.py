"""Models judged from the turns of real OpenClaw, Hermes and Claude Code."""

import json

import pytest

from tests.support import Checked
from tests.upstream.openclaw import OpenClaw
from tests.upstream.program import wait_for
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


def test_openclaw_errors_then_loses_its_login_and_that_is_one_alarm(tmp_path, model_server):
    def every_row():
        only = "--only", "models,chats,jobs"
        return Checked(
            json.loads(claw.run("notgreen", "check", "--json", *only, check=False).stdout)
        )

    def fail_a_turn(session):
        key = "--session-key", f"agent:main:{session}"
        claw.cli("agent", "--agent", "main", *key, "-m", "hello", check=False)

    with OpenClaw(tmp_path, model_server) as claw:
        beat = {"every": "24h", "model": "mock/m2", "target": "none"}
        claw.configure(lambda config: config["agents"]["defaults"].update(heartbeat=beat))
        claw.start()
        model_server.status_by_model = {"m1": 404}
        for session in ("one", "two", "three"):
            fail_a_turn(session)
        assert troubles(check(claw).row(subject="mock/m1")) == {"erroring"}

        model_server.status_by_model = {"m1": 401, "m2": 401}
        claw.call("wake", mode="now", text="Look around.")
        wait_for(lambda: "refused" in troubles(check(claw).row(subject="mock/m2")), "a heartbeat")

        paste = "openclaw models auth paste-token --provider mock --expires-in 1s"
        claw.run("sh", "-c", f"echo a-made-up-token | {paste}")
        fail_a_turn("four")
        job = "--name", "digest", "--every", "1d", "--message", "Go.", "--no-deliver", "--json"
        claw.cli("cron", "run", json.loads(claw.cli("cron", "add", *job).stdout)["id"])
        wait_for(lambda: every_row().alarms(subject="digest"), "the job's failure")

        alarms = every_row().alarms()

    (first,) = [row for row in alarms if not row["cause"]]
    assert first["state"] == "login-expired" and "mock:manual" in first["really"]
    assert {row["pane"] for row in alarms} == {"models", "chats", "jobs"}


def test_hermes_errors_until_a_turn_works(hermes, model_server):
    hermes.configure(lambda config: config.update(agent={"api_max_retries": 1}))
    for status in (500, 503, 429):
        assert not check(hermes).alarms()
        model_server.chat_status = status
        hermes.cli("chat", "-Q", "-q", "hello", check=False)
    assert troubles(check(hermes).row(subject="m1")) == {"erroring"}
    model_server.chat_status = 200
    hermes.chat("hello")
    assert not check(hermes).alarms()


def test_a_login_that_hermes_gave_up_and_one_that_it_only_rests(hermes):
    def refuse(reason):
        hermes.python(
            "from agent.credential_pool import load_pool\n"
            "pool = load_pool('openrouter'); pool.reset_statuses(); pool.select()\n"
            f"pool.mark_exhausted_and_rotate(status_code=401, error_context={reason!r})"
        )
        return check(hermes).row(subject="big")["state"]

    hermes.configure(
        lambda config: config.update(model={"default": "big", "provider": "openrouter"})
    )
    hermes.cli(
        "auth", "add", "openrouter", "--type", "api-key", "--api-key", "made-up", "--label", "a"
    )
    assert refuse({"reason": "token_expired"}) == "unprobed"
    assert refuse({"reason": "token_revoked"}) == "login-expired"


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


def test_claude_code_errors_on_its_third_failed_turn(claude_code):
    for status in (500, 529, 429):
        assert not check(claude_code).alarms(pane="models", state="erroring")
        claude_code.api.refuse(status)
        claude_code.ask("hello", check=False)
    assert check(claude_code).row(pane="models")["state"] == "erroring"
