"""Writes model calls as OpenClaw records them, and reads the Spend row of any runtime."""

import importlib
import time
import uuid
from datetime import UTC, datetime

from notgreen.systems.claude_code.install import load_install as load_claude_code
from notgreen.systems.hermes.install import load_install as load_hermes
from notgreen.systems.openclaw.install import load_install as load_openclaw
from tests.support.in_process import judged, scope_of
from tests.support.openclaw_home import said

HOUR, DAY = 3600, 86400


def ago(seconds):
    return datetime.fromtimestamp(time.time() - seconds, UTC).isoformat()


def answer(age, cost=0, text="Here it is.", model="acme/large", tokens=1000, **fields):
    provider, _, name = model.partition("/")
    usage = {"input": tokens, "output": 0, "cost": {"total": cost}} | fields.pop("usage", {})
    call = {"provider": provider, "model": name, "responseId": uuid.uuid4().hex, "usage": usage}
    return said(text, "assistant", at=ago(age), **call | fields)


def turn(age, *arguments, prompt="Any news?", provenance=None, **fields):
    return [said(prompt, at=ago(age + 1), provenance=provenance), answer(age, *arguments, **fields)]


def look(home, system="openclaw", config=""):
    """The row, and how many lines were read for it."""
    scope = scope_of(home, config)
    if system == "openclaw":
        scope, install = load_openclaw(scope, home / ".openclaw", "")
    elif system == "hermes":
        install = load_hermes(scope, home / ".hermes", "default")
    else:
        install = load_claude_code(scope)
    (probe,) = importlib.import_module(f"notgreen.systems.{system}.spend").probes(scope, install)
    outcome = probe.read(scope)
    (row,) = judged("spend", outcome.readings, config=config).values()
    return row, outcome.examined
