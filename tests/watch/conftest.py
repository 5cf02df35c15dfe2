import subprocess

import pytest

from notgreen.watch import watcher
from tests.support import NOTGREEN
from tests.watch.simulation import Box


@pytest.fixture
def watch(home):
    """Starts `notgreen watch`, and ends it afterwards."""
    started = []

    def start(*flags):
        process = subprocess.Popen([*NOTGREEN, "watch", *map(str, flags)], stdout=subprocess.PIPE)
        started.append(process)
        assert process.stdout.readline().startswith(b"Watching")
        return process

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture
def simulated(monkeypatch):
    """Makes boxes whose watcher looks every ten seconds of a made-up clock."""
    monkeypatch.setattr(watcher, "TICK_SECONDS", 10.0)
    boxes = []

    def make(*arguments, **named):
        boxes.append(Box(*arguments, **named))
        return boxes[-1]

    yield make
    for box in boxes:
        box.end()
