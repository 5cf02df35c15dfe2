"""A real OpenClaw gateway whose chat and embedding models are the mock model server."""

import json

from tests.upstream import telegram
from tests.upstream.install import installed
from tests.upstream.program import Program

TOKEN = "rig-token-not-a-secret"


class OpenClaw(Program):
    """The default model is `mock/m1`; `mock/m2` can be pinned."""

    def __init__(self, home, model_server, version="2026.9.6"):
        prefix = installed(f"openclaw-{version}")
        super().__init__(home, ["openclaw"], [prefix / "bin", installed("node") / "bin"])
        self.version = version
        self.model_server = model_server
        self.state_dir = self.home / ".openclaw"
        self.workspace = self.state_dir / "workspace"
        self.config_path = self.state_dir / "openclaw.json"
        self.env |= {
            "OPENCLAW_DISABLE_BONJOUR": "1",
            "OPENCLAW_NO_AUTO_UPDATE": "1",
            "OPENCLAW_OFFLINE": "1",
            # Shared between homes, so only the first command pays for compiling the bundle.
            "NODE_COMPILE_CACHE": str(prefix / "compile-cache"),
        }
        self.workspace.mkdir(parents=True, exist_ok=True)
        self.config_path.write_text(json.dumps(self._first_config(), indent=2))

    def _first_config(self):
        endpoint = {"baseUrl": self.model_server.url, "apiKey": "x"}
        limits = {"contextWindow": 131072, "maxTokens": 4096}
        models = [
            {"id": name, "name": name, **limits, "compat": {"supportsUsageInStreaming": True}}
            for name in ("m1", "m2")
        ]
        defaults = {
            "model": {"primary": "mock/m1"},
            "models": {"mock/m1": {}, "mock/m2": {}},
            "heartbeat": {"every": "0m"},
            "skipBootstrap": True,
        }
        config = {
            "gateway": {
                "mode": "local",
                "bind": "loopback",
                "port": self.port,
                "auth": {"mode": "token", "token": TOKEN},
            },
            "browser": {"enabled": False},
            "plugins": {"entries": {"ollama": {"enabled": False}}},  # it knows a default address
            "discovery": {"mdns": {"mode": "off"}},
            "update": {"checkOnStart": False},
            "logging": {"file": str(self.home / "openclaw.log")},
            "models": {
                "providers": {"mock": {**endpoint, "api": "openai-completions", "models": models}}
            },
            "agents": {"defaults": defaults},
        }
        search = {"provider": "openai-compatible", "model": "e1", "remote": endpoint}
        if self.version == "2026.7.1":
            defaults["memorySearch"] = search
            config["models"]["pricing"] = {"enabled": False}
        else:
            config["memory"] = {"search": search}
            config["models"]["catalogRefresh"] = {"enabled": False}
            config["telemetry"] = {"enabled": False}
        return config

    def configure(self, change):
        """Rewrite openclaw.json after `change(config)` has edited it in place."""
        config = json.loads(self.config_path.read_text())
        change(config)
        self.config_path.write_text(json.dumps(config, indent=2))

    def use_telegram(self, mock):
        """Put the agent on a mock of Telegram, with a session for each person. Before `start`."""
        channel = {
            "botToken": telegram.TOKEN,
            "apiRoot": mock.url,
            "dmPolicy": "pairing",
            "allowFrom": [str(person) for person in telegram.PEOPLE],
            "groups": {str(telegram.GROUP): {"requireMention": False}},
        }
        added = {"channels": {"telegram": channel}, "session": {"dmScope": "per-channel-peer"}}
        self.configure(lambda config: config.update(added))
        return self

    def start(self):
        return self.serve("gateway", "run", ready=lambda: self.answers("/readyz"))

    def call(self, method, **params):
        """Call a gateway method through the CLI and return its decoded answer."""
        options = ["--json", "--timeout", "120000", "--params", json.dumps(params)]
        return json.loads(self.cli("gateway", "call", method, *options).stdout)

    def turn(self, message, session="main", agent="main"):
        """Run one agent turn in the session `agent:<agent>:<session>` and return the reply."""
        key = f"agent:{agent}:{session}"
        return self.cli(
            "agent", "--agent", agent, "--session-key", key, "-m", message
        ).stdout.strip()
