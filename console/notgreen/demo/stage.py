"""The demo's home while it is being built."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from notgreen.engine.history.records import Record
from notgreen.readings.probes import Probe

HOUR = 3600.0
DAY = 24 * HOUR
HOME = "/home/demo"
"""What the throwaway home is shown as."""
OPENCLAW_RELEASE = "2026.9.6"
AGENTS = ("main", "research", "ops")
MODEL = "gemma3-12b"
OLD_MODEL = "qwen3.6-27b"
PAID_MODEL = "anthropic/claude-sonnet-4-6"
WINDOW = 131072
UPDATED_AGO = 7.2 * HOUR
"""When OpenClaw updated itself, and its gateway last started."""
DEAF_FOR = 3.1 * HOUR
"""How long the agent main has had no message from Telegram."""
_MODEL_SERVER = "http://127.0.0.1:8080/v1"


class Stage:
    """Three runtimes, installed and empty. Planters add to the settings, and write the rest."""

    def __init__(self, home: Path, now: float, everything: bool = True) -> None:
        self.home = home
        self.now = now
        self.everything = everything
        """Whether every fault is planted, or only the few that a newcomer is shown first."""
        self.openclaw = home / ".openclaw"
        self.hermes = home / ".hermes"
        self.claude_mem = home / ".claude-mem"
        self.scripted: list[Probe] = []
        """Reads that stand in for what no file holds: units, mounts and servers."""
        self.past: dict[str, Record] = {}
        """What history already knows, by finding id."""
        self.config = ""
        """Lines of notgreen's own config."""
        models = [
            {"id": name, "name": name, "contextWindow": WINDOW} for name in (MODEL, OLD_MODEL)
        ]
        self.openclaw_settings: dict[str, Any] = {
            "gateway": {"mode": "local", "bind": "loopback"},
            "models": {
                "providers": {
                    "lan": {"baseUrl": _MODEL_SERVER, "api": "openai-completions", "models": models}
                }
            },
            "memory": {"search": {"provider": "openai", "model": "text-embedding-3-small"}},
            "agents": {
                "ownership": "explicit",
                "defaults": {
                    "systemAgent": {"agentId": "main"},
                    "model": {"primary": f"lan/{MODEL}"},
                },
                "entries": {agent: {"workspace": str(self.workspace(agent))} for agent in AGENTS},
            },
        }
        self.openclaw_settings["agents"]["entries"]["research"]["model"] = PAID_MODEL
        self.hermes_settings: dict[str, Any] = {
            "model": {
                "default": MODEL,
                "provider": "custom",
                "base_url": _MODEL_SERVER,
                "context_length": WINDOW,
            }
        }
        self.claude_mem_settings: dict[str, str] = {"CLAUDE_MEM_CHROMA_MODE": "local"}

    def workspace(self, agent: str) -> Path:
        return self.openclaw / ("workspace" if agent == "main" else f"workspace-{agent}")

    def agent_database(self, agent: str) -> Path:
        return self.openclaw / f"agents/{agent}/agent/openclaw-agent.sqlite"

    @property
    def state_database(self) -> Path:
        return self.openclaw / "state/openclaw.sqlite"

    def ms_ago(self, seconds: float) -> int:
        return int((self.now - seconds) * 1000)

    def write(self, path: Path, content: str | dict[str, Any] | list[Any]) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else json.dumps(content, indent=2)
        path.write_text(text, "utf-8")

    @contextmanager
    def database(self, path: Path, schema: str = "") -> Iterator[sqlite3.Connection]:
        """Several planters share a database, so `schema` should say IF NOT EXISTS."""
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path)) as connection, connection:
            connection.executescript(f"PRAGMA synchronous = OFF; {schema}")
            yield connection

    def write_settings(self) -> None:
        self.write(self.openclaw / "openclaw.json", self.openclaw_settings)
        edited = self.now - (2 * HOUR + 1 if self.everything else 5 * DAY)
        os.utime(self.openclaw / "openclaw.json", (edited, edited))
        self.write(self.hermes / "config.yaml", self.hermes_settings)  # JSON is YAML too
        self.write(self.claude_mem / "settings.json", self.claude_mem_settings)
        schema = """CREATE TABLE IF NOT EXISTS schema_meta (
            meta_key TEXT NOT NULL PRIMARY KEY, role TEXT NOT NULL,
            schema_version INTEGER NOT NULL, agent_id TEXT, app_version TEXT,
            created_at INTEGER NOT NULL, updated_at INTEGER NOT NULL);
            PRAGMA user_version = 18"""
        with self.database(self.state_database, schema) as state:
            state.execute(
                "REPLACE INTO schema_meta VALUES ('primary', 'global', 18, NULL, ?, ?, ?)",
                (OPENCLAW_RELEASE, self.ms_ago(120 * DAY), self.ms_ago(DAY)),
            )
