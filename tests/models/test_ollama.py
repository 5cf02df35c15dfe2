"""What agents get from Ollama, whose window depends on how it is asked."""

import pytest

from tests.models import replies
from tests.models.replies import states


def hermes_on(home, server):
    model = {"default": "long", "provider": "custom", "base_url": f"{server.url}/v1"}
    home.write(".hermes/config.yaml", {"model": model})


def openclaw_on(home, server, api, **model):
    provider = {"baseUrl": server.url, "api": api, "models": [{"id": "long", **model}]}
    agents = {"defaults": {"model": "lan/long"}, "entries": {"main": {}}}
    home.write(
        ".openclaw/openclaw.json", {"models": {"providers": {"lan": provider}}, "agents": agents}
    )


@pytest.mark.parametrize(
    ("loaded", "num_ctx", "state"),
    [(4096, None, "small-window"), (None, 2048, "small-window"), (65536, None, "ok")],
)
def test_hermes_needs_64000_tokens_with_no_size_in_its_config(home, serve, loaded, num_ctx, state):
    in_memory = {"long:latest": loaded} if loaded else {}
    hermes_on(home, serve(replies.ollama(["long:latest"], in_memory, num_ctx)))
    assert states(home.check("--only", "models")) == {"long": state}


def test_the_warning_outlasts_the_loaded_model_and_the_model_is_shown_once(home, serve):
    routes = replies.ollama(["long:latest", "other:latest"], {"long:latest": 4096})
    server = serve(routes)
    hermes_on(home, server)
    home.check("--only", "models")
    routes["/api/ps"]["models"].clear()
    assert "last loaded" in home.check("--only", "models").row(state="small-window")["really"]
    assert [r.json() for r in server.requests if r.body] == [{"model": "long:latest"}]


@pytest.mark.parametrize(
    ("api", "state"), [("ollama", "ok"), ("openai-completions", "small-window")]
)
def test_only_ollamas_own_api_honours_the_size_asked_for(home, serve, api, state):
    openclaw_on(home, serve(replies.ollama(["long:latest"], {}, 2048)), api, contextTokens=32768)
    assert states(home.check("--only", "models")) == {"lan/long": state}


@pytest.mark.parametrize(("sent", "state"), [(True, "tools-refused"), (False, "ok")])
def test_a_model_without_tools_fails_an_agent_that_sends_them(home, serve, sent, state):
    server = serve(replies.ollama(["long:latest"], {}, capabilities=["completion"]))
    openclaw_on(home, server, "ollama", compat={"supportsTools": sent})
    assert states(home.check("--only", "models")) == {"lan/long": state}
