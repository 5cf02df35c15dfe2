"""What tests of every kind share."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from tests.support import warm_start
from tests.support.needs import CAPTURES, ROOT, need

__all__ = ["CAPTURES", "ROOT", "need"]

CAPTURED_AT = {
    "openclaw-2026.9.6": "2026-12-25T02:54:39Z",
    "openclaw-2026.7.1": "2026-12-25T02:49:53Z",
    "openclaw-2026.4.15": "2026-12-25T03:03:17Z",
    "claude-mem-13.25.3": "2026-12-25T02:56:53Z",
    "hermes-0.19.0": "2026-12-25T02:46:55Z",
    "traffic-openclaw": "2026-12-26T19:44:30Z",
    "traffic-hermes": "2026-12-26T19:54:07Z",
}
NOTGREEN = [sys.executable, "-m", "notgreen"]
IN_RIG = "NOTGREEN_IN_RIG"


def eventually(look, seconds=30):
    """What `look` returns once that is true."""
    deadline = time.monotonic() + seconds
    while not (seen := look()):
        assert time.monotonic() < deadline, f"still {seen!r} after {seconds}s"
        time.sleep(0.05)
    return seen


class Checked(dict):
    """The JSON of `notgreen check`."""

    status = None

    def rows(self, **fields):
        return [row for row in self["findings"] if fields.items() <= row.items()]

    def row(self, **fields):
        rows = self.rows(**fields)
        listed = [(row["id"], row["state"], row["really"]) for row in rows or self["findings"]]
        assert len(rows) == 1, f"{len(rows)} rows match {fields}: {listed}"
        return rows[0]

    def alarms(self, **fields):
        return [row for row in self.rows(**fields) if row["verdict"] in ("fail", "warn", "unknown")]

    def source(self, name):
        return next(source for source in self["sources"] if source["name"] == name)


class Home:
    def __init__(self, path):
        self.path = path
        self.now = None
        """If set, commands judge the files as a copy, as of this ISO time."""

    def __truediv__(self, name):
        return self.path / name

    def fill_from(self, capture):
        shutil.copytree(
            CAPTURES / capture, self.path, dirs_exist_ok=True, copy_function=shutil.copyfile
        )
        for folder in [self.path, *filter(Path.is_dir, self.path.rglob("*"))]:
            folder.chmod(0o755)
        self.now = CAPTURED_AT[capture]
        return self

    def write(self, name, content):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def configure(self, toml):
        return self.write(".config/notgreen/config.toml", toml)

    def run(self, *arguments, env=None, input="", new_process=False, **options):
        """Runs `notgreen`. A rig holds a single test, for which a warm start would save nothing."""
        env = {**os.environ, **(env or {})}
        if self.now:
            env["XDG_CONFIG_HOME"] = str(self / ".config")
            env["HOME"] = str(self.path.parent)
            arguments = (*arguments, "--home", self.path, "--now", self.now)
        words = list(map(str, arguments))
        if new_process or options or IN_RIG in env:
            command = [*NOTGREEN, *words]
            done = subprocess.run(
                command, env=env, input=input, capture_output=True, text=True, **options
            )
        else:
            done = warm_start.run(words, env, input)
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def check(self, *arguments, env=None):
        done = self.run("check", "--json", *arguments, env=env)
        assert done.stdout, done.stderr
        checked = Checked(json.loads(done.stdout))
        checked.status = done.returncode
        return checked
