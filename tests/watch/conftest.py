import subprocess

import pytest

from tests.support import NOTGREEN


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
