"""A real Hermes Agent whose model is the mock model server."""

import json
import socket
import time

import yaml

from tests.upstream import telegram
from tests.upstream.install import installed
from tests.upstream.program import Program


class Hermes(Program):
    """Chat and `cron run` need no gateway; `start()` runs one, for the cron ticker.

    The gateway listens on nothing unless a test enables a platform, which may use `port`.
    """

    def __init__(self, home, model_server):
        self.venv = installed("hermes")
        super().__init__(home, ["hermes"], [self.venv / "bin"])
        self.model_server = model_server
        self.state_dir = self.home / ".hermes"
        self.config_path = self.state_dir / "config.yaml"
        (self.state_dir / "memories").mkdir(parents=True, exist_ok=True)
        (self.state_dir / ".no-bundled-skills").touch()
        config = {
            "model": {
                "default": "m1",
                "provider": "custom",
                "base_url": model_server.url,
                "context_length": 65536,
            },
            "model_catalog": {"enabled": False},
            "security": {"tirith_enabled": False, "allow_lazy_installs": False},
        }
        self.config_path.write_text(yaml.safe_dump(config))

        # The update check has no switch, but it trusts a fresh cached answer.
        checked = {"ts": time.time(), "behind": 0, "rev": None, "ver": "0.19.0"}
        (self.state_dir / ".update_check").write_text(json.dumps(checked))
        # Other look-ups go to a proxy that refuses them: a port held here that never listens.
        self._dead_end = socket.socket()
        self._dead_end.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{self._dead_end.getsockname()[1]}"
        self.env |= {"HTTPS_PROXY": proxy, "HTTP_PROXY": proxy, "NO_PROXY": "127.0.0.1,localhost"}

    def __exit__(self, *_):
        self.stop()
        self._dead_end.close()

    def configure(self, change):
        """Rewrite config.yaml after `change(config)` has edited it in place."""
        config = yaml.safe_load(self.config_path.read_text())
        change(config)
        self.config_path.write_text(yaml.safe_dump(config))

    def use_telegram(self, mock):
        """Put the agent on a mock of Telegram. Before `start`."""
        # Given no fallback address, Hermes looks up Telegram's. This one is reserved for examples,
        # and the variable below keeps it from being used.
        extra = {"base_url": f"{mock.url}/bot", "fallback_ips": ["233.252.0.1"]}
        platform = {"enabled": True, "extra": extra}
        self.configure(lambda config: config.update(platforms={"telegram": platform}))
        (self.state_dir / ".env").write_text(
            f"TELEGRAM_BOT_TOKEN={telegram.TOKEN}\n"
            f"TELEGRAM_HOME_CHANNEL={telegram.PEOPLE[0]}\n"
            f"TELEGRAM_ALLOWED_USERS={','.join(map(str, telegram.PEOPLE))}\n"
        )
        # Hermes decides on a proxy by Telegram's own name, even when it is to ask the mock.
        self.env["NO_PROXY"] += ",api.telegram.org"
        self.env["HERMES_TELEGRAM_DISABLE_FALLBACK_IPS"] = "1"
        return self

    def start(self):
        heartbeat = self.state_dir / "cron" / "ticker_heartbeat"
        began = time.time()
        return self.serve(
            "gateway", "run", ready=lambda: heartbeat.exists() and heartbeat.stat().st_mtime > began
        )

    def chat(self, message):
        """Send one message in a new session and return the reply."""
        return self.cli("chat", "-Q", "-q", message).stdout.strip()

    def python(self, code, **options):
        """Run code in Hermes's own interpreter, where its modules can be imported."""
        return self.run(self.venv / "bin" / "python", "-c", code, **options)
