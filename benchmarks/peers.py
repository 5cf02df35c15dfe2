"""The programs that notgreen is measured beside."""

import os
import subprocess
import sys
from pathlib import Path

from tests.upstream import install

EMPTY_APP = [
    sys.executable,
    "-c",
    "from textual.app import App\n"
    "from textual.widgets import Static\n"
    "class Empty(App):\n"
    "    def compose(self): yield Static('an empty app')\n"
    "Empty().run()",
]


def program(name: str) -> Path:
    return install.ROOT / f"peer-{name}/bin/{name}"


def install_for(parts: list[str]) -> None:
    os.environ["NOTGREEN_UPSTREAM"] = str(install.ROOT)  # the rig has another home
    if "idle" in parts and not program("glances").exists():
        install.venv(program("glances").parents[1], "glances")
    if "doctor" in parts:
        command = [sys.executable, "-m", "tests.upstream.install", "node", "openclaw-2026.9.6"]
        subprocess.run(command, check=True, stdout=sys.stderr)


def openclaw_path() -> str:
    folders = [install.ROOT / name / "bin" for name in ("openclaw-2026.9.6", "node")]
    return os.pathsep.join([*map(str, folders), os.environ["PATH"]])
