"""A real claude-mem worker with a real local Chroma index."""

import contextlib
import json
import sqlite3

import psutil

from tests.upstream.install import installed, uv_env
from tests.upstream.program import Program, end, wait_for

# On start the worker kills every orphaned chroma-mcp that `ps` shows, whoever started it.
# This `ps` hides those of other homes from it.
PS = """#!/bin/sh
[ "$*" = "-eo pid=,ppid=,command=" ] || exec /bin/ps "$@"
/bin/ps "$@" | awk '!/chroma-mcp/ || index($0, ENVIRON["HOME"] "/")'
"""


class ClaudeMem(Program):
    """Installed as the Claude Code plugin is. `cli()` runs the worker script with bun."""

    def __init__(self, home):
        modules = installed("claude-mem") / "node_modules"
        uv = installed("chroma-mcp")
        plugin = home / ".claude" / "plugins" / "marketplaces" / "thedotmack"
        self.script = plugin / "plugin" / "scripts" / "worker-service.cjs"
        path = [home / "bin", modules / ".bin", installed("node") / "bin", uv / "bin"]
        super().__init__(home, ["bun", self.script], path)
        self.state_dir = self.home / ".claude-mem"
        self.db = self.state_dir / "claude-mem.db"
        self.chroma_db = self.state_dir / "chroma" / "chroma.sqlite3"
        self._seen = set()
        self.env |= uv_env(uv) | {
            "UV_OFFLINE": "1",
            "ANONYMIZED_TELEMETRY": "false",
            "CLAUDE_MEM_TELEMETRY": "0",
            "CLAUDE_MEM_WORKER_PORT": str(self.port),
        }

        model = self.home / ".cache" / "chroma" / "onnx_models" / "all-MiniLM-L6-v2"
        for link, target in (plugin, modules / "claude-mem"), (model, installed("minilm")):
            link.parent.mkdir(parents=True)
            link.symlink_to(target)
        ps = self.home / "bin" / "ps"
        ps.parent.mkdir()
        ps.write_text(PS)
        ps.chmod(0o755)
        self.state_dir.mkdir()
        settings = {"CLAUDE_MEM_WORKER_PORT": str(self.port)}
        (self.state_dir / "settings.json").write_text(json.dumps(settings))

    def start(self):
        self.cli("start")
        wait_for(lambda: self.answers("/api/readiness"), "the claude-mem worker")
        self._note_processes()
        return self

    def stop(self):
        """End the worker and Chroma, including a worker that the code under test restarted."""
        self._note_processes()
        if self.answers("/api/health"):
            self.cli("stop", check=False)
        self._note_processes()
        end(self._seen)
        self._seen.clear()

    def _note_processes(self):
        """The worker detaches, so its pids come from the files it keeps in this home."""
        pids = []
        with contextlib.suppress(OSError, ValueError, KeyError):
            pids.append(json.loads((self.state_dir / "worker.pid").read_text())["pid"])
        with contextlib.suppress(OSError, ValueError, KeyError):
            registry = json.loads((self.state_dir / "supervisor.json").read_text())
            pids += [entry["pid"] for entry in registry["processes"].values()]
        for pid in pids:
            with contextlib.suppress(psutil.Error):
                process = psutil.Process(pid)
                if process.environ().get("HOME") == str(self.home):  # a pid can be reused
                    self._seen |= {process, *process.children(recursive=True)}

    def save(self, text, project="demo"):
        """Save one memory through the worker and return its observation id."""
        reply = self.post("/api/memory/save", {"text": text, "project": project})
        return reply.raise_for_status().json()["id"]

    def documents(self):
        """The ids of the documents in Chroma, such as `obs_1_narrative`."""
        if not self.chroma_db.exists():
            return set()
        uri = f"{self.chroma_db.as_uri()}?mode=ro"
        with contextlib.closing(sqlite3.connect(uri, uri=True, timeout=60)) as db:
            if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'embeddings'").fetchall():
                return set()
            return {name for (name,) in db.execute("SELECT embedding_id FROM embeddings")}

    def wait_indexed(self, observation, timeout=300):
        prefix = f"obs_{observation}_"
        wait_for(
            lambda: any(name.startswith(prefix) for name in self.documents()),
            f"observation {observation} to reach Chroma (logs: {self.state_dir / 'logs'})",
            timeout,
        )
        self._note_processes()
