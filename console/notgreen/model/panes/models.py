"""The models that the agents use."""

from notgreen.model.pane_spec import Column, PaneSpec, states

PANE = PaneSpec(
    title="Models",
    key="7",
    position=70,
    name_title="MODEL",
    columns=(
        Column("USED BY", "text", "agents", otherwise="used_by", spare=True),
        Column("WINDOW", "tokens", "served_window", spare=True),
        Column("LAST ANSWER", "time", "last_success"),
        Column("FAILED", "number", "failed_turns"),
    ),
    states=states(
        fail={
            "login-expired": "The login has ended, and the agent cannot renew it by itself.",
            "refused": "The provider refused the key or wants payment. No turn has worked since.",
            "wrong-model": "The server does not have the model that the config names.",
            "unreachable": "The model's server does not answer, or answers with an error.",
            "cooling-down": "The agent has stopped calling this model for a while, after errors.",
            "tools-refused": "The server refuses requests that offer tools.",
            "erroring": "The last turns on this model all failed.",
            "no-answer": "A test question got no answer.",
        },
        warn={
            "falling-back": "A fallback answered most of the last day's turns in its place.",
            "login-expiring": "The login ends soon, and the agent cannot renew it by itself.",
            "small-window": "The server takes fewer tokens than the agent counts on.",
            "no-fallback": "No other model would take over if this one failed.",
            "ran-out": "The model spent all its tokens on reasoning, and gave no answer.",
            "tools-dropped": "The server never shows the model its tools.",
        },
        note={
            "shared-fallback": "The fallbacks are on the same server, so they would fail with it.",
            "asleep": "The server does not answer, and is allowed to sleep.",
            "strict-schemas": "The server refuses some tool definitions.",
        },
        idle={
            "unused": "Nothing uses this model.",
            "loading": "The server is loading the model.",
            "unprobed": "The server was not asked, because it is paid or out of reach.",
        },
        ok={
            "ok": "The model is available.",
        },
    ),
)
