"""What Claude Code has used, in all projects together."""

from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope
from notgreen.systems.claude_code.calls import model_calls
from notgreen.systems.claude_code.costs import price_like_the_others
from notgreen.systems.claude_code.install import SYSTEM, Install
from notgreen.toolkit.spend.usage import usage_of


def probes(scope: Scope, install: Install) -> list[Probe]:
    return [Probe(name="spend", panes=("spend",), read=call(read, install), path=install.folder)]


def read(scope: Scope, install: Install) -> Outcome:
    found, store = model_calls(scope, install, with_side_calls=True), install.folder / "projects"
    return usage_of(scope, SYSTEM, SYSTEM, store, found, last_resort=price_like_the_others)
