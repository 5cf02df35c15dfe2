"""Each kind of server, asked through `[[model]]`."""

import json
import socket

from tests.models import replies
from tests.models.replies import declare, states

HARMLESS = {
    "/v1/models",
    "/props",
    "/health",
    "/api/tags",
    "/api/ps",
    "/api/v1/models",
    "/api/v0/models",
}


def test_each_server_is_read_by_requests_that_load_nothing(home, serve):
    servers = single, router, ollama, studio, old_studio, vllm, proxy = [
        serve(replies.llama_cpp("Ornith-9B-Q4_K_M.gguf", 8192, ["house"], sleeping=True)),
        serve(replies.llama_router(alpha="unloaded", beta="loading")),
        serve(replies.ollama(["gemma:latest", "phi:14b"], {"phi:14b": 4096})),
        serve(replies.lm_studio(mistral=4096, granite=None)),
        serve({"/api/v0/models": {"data": [{"id": "olmo", "state": "not-loaded"}]}}),
        serve(replies.vllm("Big-70B", 32768)),
        serve(replies.openai("anthropic/*", "small")),
    ]
    cases = [
        (single, "ornith-9b", 8192, "ok"),
        (single, "house", 65536, "small-window"),
        (single, "qwen3.6-27b", 8192, "wrong-model"),
        (router, "alpha", 8192, "ok"),
        (router, "alpha.gguf", 8192, "wrong-model"),
        (router, "beta", 8192, "loading"),
        (ollama, "gemma", 65536, "ok"),
        (ollama, "phi:14b", 65536, "small-window"),
        (ollama, "phi", 4096, "wrong-model"),
        (ollama, "library/gemma", 4096, "ok"),
        (ollama, "registry.ollama.ai/library/phi:14b", 4096, "ok"),
        (ollama, "other/gemma", 4096, "wrong-model"),
        (ollama, "Gemma", 200000, "small-window"),
        (studio, "maker/granite@4bit", 4096, "ok"),
        (studio, "granite@Q4_K_M", 4096, "ok"),
        (studio, "maker/granite@q8_0", 4096, "wrong-model"),
        (studio, "maker/mistral", 65536, "small-window"),
        (studio, "granite", 65536, "ok"),
        (studio, "falcon", 4096, "wrong-model"),
        (old_studio, "olmo", 4096, "ok"),
        (vllm, "Big-70B", 32768, "ok"),
        (vllm, "big-70b", 32768, "wrong-model"),
        (proxy, "anthropic/any", 4096, "ok"),
        (proxy, "large", 4096, "wrong-model"),
    ]
    home.configure("".join(declare(s.url, name, f"window = {n}") for s, name, n, _ in cases))

    checked = home.check("--only", "models")

    assert states(checked) == {name: state for _, name, _, state in cases}
    wrong = checked.row(subject="qwen3.6-27b")
    assert wrong["really"] == "Another model answers in its place: Ornith-9B-Q4_K_M.gguf."
    assert wrong["facts"]["served"] == ["house"]
    assert checked.row(subject="phi")["evidence"]["snippet"] == "ollama pull phi"
    assert "hunter22" not in json.dumps(checked)
    for server in servers:
        asked = [(request.method, request.path, request.body) for request in server.requests]
        assert len(asked) == len(set(asked))
        assert {each[:2] for each in asked} <= {("GET", p) for p in HARMLESS} | {
            ("POST", "/api/show")
        }


def test_a_server_in_trouble_is_never_ok(home, serve, dead_url):
    locked = serve({"/v1/models": replies.BAD_KEY})
    guarded = serve(replies.llama_cpp("wrong-key.gguf") | {"/props": replies.BAD_KEY})
    with socket.create_server(("127.0.0.1", 0)) as mute:
        cases = [
            (dead_url(), "refused", "", "unreachable"),
            (f"http://127.0.0.1:{mute.getsockname()[1]}", "mute", "", "unreachable"),
            (dead_url(), "laptop", "may_sleep = true", "asleep"),
            (serve(replies.vllm("dead", 4096, health=503)).url, "dead", "", "unreachable"),
            (serve({"/v1/models": (502, "Bad Gateway")}).url, "proxied", "", "unreachable"),
            (guarded.url, "wrong-key", 'api_key = "${KEY}"', "unreachable"),
            (serve(replies.LOADING).url, "starting", "", "loading"),
            (serve(replies.openai()).url, "empty", "", "wrong-model"),
            (serve({"/v1/models": "<html>"}).url, "web-page", "", "unknown"),
            (serve({"/v1/models": {"data": [7, {"id": None}]}}).url, "odd", "", "unknown"),
            (locked.url, "no-key", "", "unknown"),
            (locked.url, "unset", 'api_key = "${NOTGREEN_UNSET}"', "unknown"),
        ]
        home.configure("".join(declare(*case[:3]) for case in cases))
        checked = home.check("--only", "models", env={"KEY": "open-sesame"})

    assert states(checked) == {name: state for _, name, _, state in cases}
    assert guarded.requests[0].headers["authorization"] == "Bearer open-sesame"
    assert "open-sesame" not in json.dumps(checked)


def test_a_deep_probe_tries_a_completion_and_a_tool_and_only_it_asks_a_paid_server(home, serve):
    def strict(request):
        refusal = 400, {"error": {"message": "Pattern must start with '^' and end with '$'"}}
        return {"prompt": request.body.decode()} if b"^" in request.body else refusal

    def modern(request):
        refusal = 400, {"error": {"message": "Use 'max_completion_tokens' instead."}}
        return refusal if "max_tokens" in request.json() else replies.completion()

    chat, template = "/v1/chat/completions", "/apply-template"
    cases = {
        "sound": ({}, "ok"),
        "modern": ({chat: modern}, "ok"),
        "thinker": ({chat: replies.completion("", "length", reasoning_content="So")}, "ran-out"),
        "raw-thinker": ({chat: replies.completion("<think>So", "length")}, "ran-out"),
        "blank": ({chat: replies.completion("")}, "no-answer"),
        "broke": ({chat: (429, {"error": {"message": "insufficient_quota"}})}, "no-answer"),
        "toolless": ({template: {"prompt": "hello"}}, "tools-dropped"),
        "no-jinja": ({template: (500, {"error": {"message": "needs --jinja"}})}, "tools-refused"),
        "strict": ({template: strict}, "strict-schemas"),
    }
    servers = {
        n: serve(replies.llama_cpp(f"{n}.gguf") | routes) for n, (routes, _) in cases.items()
    }
    paid = serve(replies.openai("cloud"))
    home.configure(
        "".join(declare(server.url, name) for name, server in servers.items())
        + declare(servers["toolless"].url, "toolless.gguf", "tools = false")
        + declare(paid.url, "cloud", "paid = true")
        + declare(serve({"/v1/models": replies.BAD_KEY}).url, "vault", "paid = true")
    )

    routine = states(home.check("--only", "models"))
    assert routine == dict.fromkeys([*cases, "toolless.gguf"], "ok") | dict.fromkeys(
        ["cloud", "vault"], "unprobed"
    )
    assert not paid.requests

    deep = home.check("--only", "models", "--deep")
    expected = {name: state for name, (_, state) in cases.items()}
    assert states(deep) == expected | {"toolless.gguf": "ok", "cloud": "ok", "vault": "unprobed"}
    assert "answered in" in deep.row(subject="cloud")["really"]
    assert deep.row(subject="broke")["quote"] == "insufficient_quota"
