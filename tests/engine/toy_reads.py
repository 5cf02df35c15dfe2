"""Reads that misbehave on request. Each reports a file's text as the reason of an unknown row."""

import importlib
import os
import signal
import sys
import threading
import time

from notgreen.access import files, tracking
from notgreen.access.sqlite import database
from notgreen.model.errors import Absent
from notgreen.readings.base import Unjudged
from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome, Probe


def saying(text, subject="toy"):
    reading = Unjudged(pane="jobs", system="toy", owner="", subject=subject, reason=str(text))
    return Outcome(readings=[reading], examined=1)


def probe(function, *arguments, name="toy", **fields):
    return Probe(name=name, panes=("jobs",), read=call(function, *arguments), **fields)


def obey(scope, path):
    text = files.read_text(path)
    with open(scope.home / "reads", "a") as log:
        print(os.getpid(), file=log)
    if text is None:
        raise Absent(f"no {path}")
    while text == "hang":
        time.sleep(0.1)
        text = path.read_text()
    if text == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    if text == "bug":
        return {}["missing"]
    if text == "compute":
        while time.process_time() < 1.5:
            pass
    return saying(text, path.name)


def count_rows(scope, path):
    with database(path) as rows:
        return saying(f"{rows.value('SELECT count(*) FROM t')} rows, read by {os.getpid()}")


def leave_a_thread(scope):
    threading.Thread(target=time.sleep, args=[60], daemon=True).start()
    return Outcome()


def count_threads(scope):
    return saying(f"{threading.active_count()} thread")


def load(scope, *modules):
    for module in modules:
        importlib.import_module(module)
    return {name for name, module in sys.modules.items() if module}


def keep_secret(scope):
    tracking.hide(["hunter2-hunter2"])
    return Outcome()


def say_depth(scope):
    return saying(f"deep={scope.deep}")


def stay(scope):
    yield saying(os.getpid())
    while True:
        time.sleep(0.1)
        yield None


def follow_lines(scope, path):
    """A row for each line such as `web=up`. It changes the readings that it has sent before."""
    readings, before = {}, None
    while True:
        text = path.read_text()
        if text != before:
            lines = [line.split("=") for line in text.split()]
            for subject, reason in lines:
                readings.setdefault(subject, *saying("", subject).readings).reason = reason
            yield Outcome(readings=[readings[subject] for subject, _ in lines], detail=text)
        before = text
        time.sleep(0.02)
        yield None
