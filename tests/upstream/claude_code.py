"""A real Claude Code whose model is a mock of the Messages API."""

import json
import socket

from tests.upstream.install import installed
from tests.upstream.program import Program


class ClaudeCode(Program):
    """It has no daemon: each `ask` is one `claude -p` session."""

    def __init__(self, home, api):
        super().__init__(home, ["claude"], [installed("claude-code") / "node_modules" / ".bin"])
        self.api = api
        self.state_dir = self.home / ".claude"
        self.config_path = self.state_dir / "settings.json"
        self.project = self.home / "project"
        self.state_dir.mkdir(exist_ok=True)
        self.project.mkdir(exist_ok=True)
        # Whatever else it would look up goes to a port held here that never listens.
        self._dead_end = socket.socket()
        self._dead_end.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{self._dead_end.getsockname()[1]}"
        self.env |= {
            "ANTHROPIC_API_KEY": "sk-made-up",
            "ANTHROPIC_BASE_URL": api.url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": "1",
            "HTTPS_PROXY": proxy,
            "HTTP_PROXY": proxy,
            "NO_PROXY": "127.0.0.1,localhost",
        }

    def __exit__(self, *_):
        self._dead_end.close()

    def ask(self, message, *options, cwd=None, check=True):
        """Run one session in `cwd`, by default the project, and return the CompletedProcess."""
        command = [*self.command, "-p", message, *options]
        return self.run("env", "-C", cwd or self.project, *command, check=check)

    def transcripts(self):
        """Of sessions, oldest first. Sub-agents' files are left out."""
        paths = self.state_dir.glob("projects/*/*.jsonl")
        return sorted(paths, key=lambda path: path.stat().st_mtime_ns)

    def rows(self):
        """The latest session's transcript, decoded."""
        return [json.loads(line) for line in self.transcripts()[-1].read_bytes().splitlines()]
