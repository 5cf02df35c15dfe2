"""The Models pane against a real Ollama."""

import pytest

from tests.upstream.openclaw import OpenClaw
from tests.upstream.test_models import ask_for, check, states

TOOL_TEMPLATE = 'TEMPLATE """{{ .Tools }}{{ range .Messages }}{{ .Content }}{{ end }}"""'
DEEP = {"flags": ["--deep"], "limits": "trial_tokens = 4"}


def loads(ollama):
    return ollama.log.read_text().count("starting runner")


def test_names_and_windows_are_read_as_ollama_takes_them_and_nothing_is_loaded(ollama):
    ollama.create("smol")
    ollama.create("tight", "PARAMETER num_ctx 2048", source="smol")
    ollama.cli("cp", "smol", "twin")
    right = ("Smol", "library/smol", "registry.ollama.ai/library/smol:latest", "twin")
    wrong = ("smol:1b", "other/smol", "ollama.com/library/smol")
    for name in right + wrong:
        assert ollama.post("/api/show", {"model": name}).is_success is (name in right)

    rows = ask_for(ollama, "tight", *right, *wrong, each="window = 8000")

    expected = dict.fromkeys(right, "ok") | dict.fromkeys(wrong, "wrong-model")
    assert states(rows) == expected | {"tight": "small-window"}
    assert ollama.loaded() == {}
    assert (
        "trained for 8,192"
        in ask_for(ollama, "smol", each="window = 9000")["smol"]["evidence"]["remedy"]
    )
    ollama.load("smol", 3000)
    assert ask_for(ollama, "twin")["twin"]["facts"]["served_window"] == 3000


@pytest.mark.parametrize("window", [None, 6000], ids=["default", "chosen"])
def test_a_deep_probe_leaves_a_loaded_model_as_it_was(ollama, window):
    ollama.create("smol")
    ollama.load("smol", window, keep_alive=-1)
    before, loads_before = ollama.loaded()["smol:latest"], loads(ollama)

    row = ask_for(ollama, "smol", each="tools = false", **DEEP)["smol"]

    after = ollama.loaded()["smol:latest"]
    assert (row["state"], row["facts"]["trial"]) == ("ok", "answered")
    assert loads(ollama) == loads_before > 0
    assert after["context_length"] == before["context_length"]
    assert after["expires_at"][:3] == before["expires_at"][:3]


def test_a_deep_probe_finds_missing_tools_and_the_window_that_it_loaded(ollama):
    ollama.create("smol")
    ollama.create("tooled", TOOL_TEMPLATE, source="smol")
    tool = {"type": "function", "function": {"name": "now"}}
    body = {"model": "smol", "messages": [{"role": "user", "content": "hi"}], "tools": [tool]}
    assert "does not support tools" in ollama.post("/api/chat", body).text

    row = ask_for(ollama, "smol", each="window = 8000", **DEEP)["smol"]

    assert (row["state"], row["facts"]["also"]) == ("tools-refused", ["small-window"])
    assert ask_for(ollama, "tooled", **DEEP)["tooled"]["state"] != "tools-refused"


@pytest.mark.parametrize(("asked", "window"), [(6000, 6000), (60000, 8192)])
def test_a_deep_probe_loads_a_model_as_openclaw_would(
    ollama, tmp_path, model_server, asked, window
):
    ollama.create("tooled", TOOL_TEMPLATE)
    model = {"id": "tooled", "name": "tooled", "contextTokens": asked, "maxTokens": 4}
    provider = {"baseUrl": ollama.url, "api": "ollama", "apiKey": "x", "models": [model]}
    claw = OpenClaw(tmp_path, model_server)
    claw.configure(lambda config: config["models"]["providers"].update(lan=provider))
    claw.configure(lambda config: config["agents"]["defaults"].update(model="lan/tooled"))

    assert check(claw, "--deep").row(subject="lan/tooled")["facts"]["served_window"] == window
    assert ollama.loaded()["tooled:latest"]["context_length"] == window
    loads_before = loads(ollama)
    check(claw, "--deep")
    ollama.load("tooled", asked)
    assert loads(ollama) == loads_before


def test_hermes_on_ollama_gets_the_default_window_whatever_it_asks_for(ollama, hermes):
    # The template leaves the prompt out: reading 4,096 tokens takes a processor minutes.
    template = 'TEMPLATE """{{ if .Tools }}{{ end }}{{ range .Messages }}{{ end }}Once upon a"""'
    weights = ollama.weights_trained_for(131072)
    ollama.create("long", template, source=weights)
    model = {"default": "long", "provider": "custom", "base_url": f"{ollama.url}/v1"}
    hermes.configure(lambda config: config.update(model=model | {"max_tokens": 4}))
    hermes.cli("chat", "-Q", "-q", "hi", check=False)
    assert ollama.loaded()["long:latest"]["context_length"] == 4096

    row = check(hermes).row(subject="long")

    assert "small-window" in (row["state"], *row["facts"].get("also", ()))
    assert row["facts"]["served_window"] == 4096
    ollama.cli("stop", "long")
    assert check(hermes).row(subject="long")["facts"]["served_window"] == 4096
    ollama.create("long", template, "PARAMETER num_ctx 65536", source=weights)
    assert check(hermes).row(subject="long")["facts"]["served_window"] == 65536
