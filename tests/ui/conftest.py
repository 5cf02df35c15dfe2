import time

import pytest


@pytest.fixture(autouse=True)
def modern_terminal(monkeypatch):
    for name, value in {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8", "TZ": "UTC"}.items():
        monkeypatch.setenv(name, value)
    for name in ("NO_COLOR", "TMUX", "STY", "COLORTERM"):
        monkeypatch.delenv(name, raising=False)
    time.tzset()
    # Textual's pilot waits after each key until the process looks idle, which under load is 1 s.
    monkeypatch.setattr("textual._wait.SLEEP_GRANULARITY", 0.002)
