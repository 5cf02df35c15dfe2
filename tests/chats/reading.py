"""Reads a home's Chats pane in this process."""

import time
from datetime import UTC, datetime

from notgreen.model.errors import Absent
from notgreen.systems.hermes import chats as hermes_chats
from notgreen.systems.hermes.install import load_install as load_hermes
from notgreen.systems.openclaw import chats as openclaw_chats
from notgreen.systems.openclaw.install import load_install as load_openclaw
from tests.support.in_process import judged, scope_of

WORDS = "the spare key is under the flowerpot"


def iso(epoch):
    return datetime.fromtimestamp(epoch, UTC).isoformat(timespec="milliseconds")


def ago(seconds):
    return time.time() - seconds


def openclaw_rows(home, config="", now=None):
    scope, install = load_openclaw(scope_of(home, config, now=now), home / ".openclaw", "")
    return _rows(scope, openclaw_chats.probes(scope, install), config)


def hermes_rows(home, config="", now=None, profile="default"):
    scope = scope_of(home, config, now=now)
    install = load_hermes(scope, home / ".hermes", profile)
    return _rows(scope, hermes_chats.probes(scope, install), config)


def _rows(scope, probes, config):
    readings = []
    for probe in probes:
        try:
            readings += probe.read(scope).readings
        except Absent:
            continue
    return judged("chats", readings, now=scope.now, config=config)
