import importlib

from notgreen.rules.setup.consequences import with_broken_configs
from tests.support.in_process import judged, scope_of


def readings_of(home, system, panes=("setup",), **fields):
    scope = scope_of(home, **fields)
    outcomes = [importlib.import_module(f"notgreen.systems.{system}").discover(scope)]
    for outcome in outcomes:
        wanted = [probe for probe in outcome.probes if set(probe.panes) & set(panes)]
        outcomes += [probe.read(probe.scope or scope) for probe in wanted]
    return [reading for outcome in outcomes for reading in outcome.readings]


def setup_rows(home, system, **fields):
    """By subject."""
    readings = readings_of(home, system, **fields)
    rows = [row for row in judged("setup", readings).values() if row.pane == "setup"]
    return {row.subject: row for row in with_broken_configs(rows, readings)}


def skill(description="Helps.", more=""):
    return f"---\ndescription: {description}\n{more}---\nDo it.\n"
