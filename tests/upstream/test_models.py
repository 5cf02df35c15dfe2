"""The Models pane against a real llama-server, and a real OpenClaw's cooldown."""

import json

import pytest

from tests.support import Checked
from tests.upstream.install import GGUF
from tests.upstream.openclaw import OpenClaw
from tests.upstream.program import wait_for

TOOL_TEMPLATE = (
    "{% for tool in tools or [] %}<tool>{{ tool | tojson }}</tool>{% endfor %}"
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}"
    "{% for call in message.tool_calls or [] %}<tool_call>"
    '{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}'
    "</tool_call>{% endfor %}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
THINKING_TEMPLATE = TOOL_TEMPLATE.replace("assistant\n{%", "assistant\n<think>\n{%").replace(
    "{{ message.content }}",
    "{% if message.reasoning_content %}<think>\n{{ message.reasoning_content }}\n</think>\n"
    "{% endif %}{{ message.content }}",
)


def check(rig, *flags):
    done = rig.run("notgreen", "check", "--json", "--only", "models", *flags, check=False)
    return Checked(json.loads(done.stdout))


def ask_for(server, *names, flags=(), each="", limits=""):
    entries = [f'[[model]]\nurl = "{server.url}"\nname = "{name}"\n{each}\n' for name in names]
    config = server.home / "notgreen.toml"
    config.write_text(f"[models]\n{limits}\n" + "".join(entries))
    return {row["subject"]: row for row in check(server, "--config", config, *flags).rows()}


def states(rows):
    return {name: row["state"] for name, row in rows.items()}


def test_a_model_that_is_not_loaded_is_wrong_although_the_server_answers_for_it(llama_server):
    server = llama_server("--alias", "ornith-1.0-9b,house")
    body = {"model": "qwen3.6-27b", "messages": [{"role": "user", "content": "hi"}]}
    assert server.post("/v1/chat/completions", body | {"max_tokens": 2}).status_code == 200

    right = ("ornith-1.0-9b", "house", "Ornith-1.0-9B", GGUF.name, GGUF.stem.upper(), "smol-135m")
    rows = ask_for(server, "qwen3.6-27b", *right)

    assert states(rows) == {"qwen3.6-27b": "wrong-model"} | dict.fromkeys(right, "ok")
    assert GGUF.name in rows["qwen3.6-27b"]["really"]


def test_the_window_is_that_of_one_slot_and_a_wrong_key_is_seen(llama_server):
    server = llama_server("-c", 4096, "-np", 4, "--api-key", "the-right-key")
    row = ask_for(server, GGUF.name, each='window = 4096\napi_key = "the-right-key"')[GGUF.name]
    assert (row["state"], row["facts"]["served_window"]) == ("small-window", 1024)
    assert ask_for(server, GGUF.name, each='api_key = "wrong"')[GGUF.name]["state"] == "unreachable"


def test_polling_does_not_wake_a_sleeping_server(llama_server):
    server = llama_server("--sleep-idle-seconds", 2)
    wait_for(lambda: server.get("/props").json()["is_sleeping"], "the server to sleep")
    loads = server.log.read_text().count("exiting sleeping state")

    rows = ask_for(server, GGUF.stem, "qwen3.6-27b")

    assert states(rows) == {GGUF.stem: "ok", "qwen3.6-27b": "wrong-model"}
    assert "asleep" in rows[GGUF.stem]["really"]
    assert server.get("/props").json()["is_sleeping"]
    assert server.log.read_text().count("exiting sleeping state") == loads
    server.get("/slots")
    assert server.log.read_text().count("exiting sleeping state") > loads


def test_polling_makes_a_router_load_nothing_and_takes_names_as_it_does(llama_server, tmp_path):
    for name in ("alpha-9b", "beta-4b"):
        (tmp_path / f"{name}.gguf").symlink_to(GGUF)
    server = llama_server("--models-dir", tmp_path, model=None)
    wrong = ("qwen3.6-27b", "alpha-9b.gguf", "Alpha-9B")

    def loaded():
        listed = server.get("/v1/models").json()["data"]
        return [each["id"] for each in listed if each["status"]["value"] != "unloaded"]

    rows = ask_for(server, "alpha-9b", *wrong)

    assert states(rows) == {"alpha-9b": "ok"} | dict.fromkeys(wrong, "wrong-model")
    assert loaded() == []
    for name in wrong:
        body = {"model": name, "messages": [{"role": "user", "content": "hi"}], "max_tokens": 1}
        assert server.post("/v1/chat/completions", body).status_code == 400
    deep = ask_for(server, "alpha-9b", flags=["--deep"], limits="trial_tokens = 8")
    assert (deep["alpha-9b"]["facts"]["trial"], loaded()) == ("answered", ["alpha-9b"])


@pytest.mark.parametrize(
    ("template", "state"),
    [
        (None, "tools-dropped"),
        (TOOL_TEMPLATE, "strict-schemas"),
        (THINKING_TEMPLATE, "ran-out"),
    ],
    ids=["no tools", "tools", "thinking"],
)
def test_a_deep_probe_sees_what_the_template_does(llama_server, template, state):
    server = llama_server(*(["--chat-template", template] if template else []))
    rows = ask_for(server, GGUF.name, flags=["--deep"], limits="trial_tokens = 4")
    assert states(rows) == {GGUF.name: state}


def test_a_server_without_jinja_refuses_tools(llama_server):
    rows = ask_for(
        llama_server("--no-jinja"), GGUF.name, flags=["--deep"], limits="trial_tokens = 4"
    )
    assert states(rows) == {GGUF.name: "tools-refused"}


@pytest.mark.parametrize("version", ["2026.9.6", "2026.7.1"])
def test_an_error_that_did_fail_over_is_not_taken_for_one_that_did_not(
    tmp_path, model_server, version
):
    with OpenClaw(tmp_path, model_server, version) as claw:
        claw.configure(
            lambda config: config["agents"]["defaults"]["model"].update(fallbacks=["mock/m2"])
        )
        claw.start()
        model_server.chat_status = 400
        model_server.error_message = "JSON schema conversion failed: Pattern must start with '^'"
        job = claw.call(
            "cron.add",
            name="report",
            schedule={"kind": "every", "everyMs": 86_400_000},
            sessionTarget="isolated",
            wakeMode="now",
            payload={"kind": "agentTurn", "message": "report"},
            delivery={"mode": "none"},
        )
        claw.cli("cron", "run", job["id"], "--wait", check=False)

        state = check(claw).row(subject="mock/m1")["state"]

    assert {chat["model"] for chat in model_server.chats} == {"m1", "m2"}
    assert state == "shared-fallback"


def test_a_billing_error_is_a_refusal_beside_the_cooldown_that_openclaw_keeps(
    tmp_path, model_server
):
    with OpenClaw(tmp_path, model_server) as claw:
        claw.start()
        assert check(claw).row(subject="mock/m1")["state"] == "ok"
        model_server.chat_status, model_server.error_message = 402, "insufficient credits"
        claw.cli("agent", "--agent", "main", "-m", "hello", check=False)

        checked = check(claw)

    row = checked.row(subject="mock/m1")
    assert (row["state"], row["facts"]["also"]) == ("refused", ["cooling-down"])
    assert checked.row(subject="mock/m2")["state"] == "unused"
