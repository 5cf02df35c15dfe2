"""Holds the arrows between the packages."""

import ast
import re
import subprocess
import sys

import pytest

from tests.support import ROOT

PACKAGE = ROOT / "console/notgreen"
_DATA = "model config text readings"
MAY_IMPORT = {
    "model": "",
    "text": "",
    "config": "model",
    "readings": "model config",
    "rules": _DATA,
    "access": _DATA,
    "toolkit": f"{_DATA} access moved",
    "systems": f"{_DATA} access toolkit",
    "engine": f"{_DATA} access rules",
    "fleet": f"{_DATA} engine",
    "watch": f"{_DATA} access engine",
    "demo": f"{_DATA} access toolkit engine",
    "ui": "model config text moved",
    "cli": f"{_DATA} access engine fleet watch demo ui",
}
LAYERS = {path.parent.name for path in PACKAGE.glob("*/__init__.py")}
RUNTIMES = re.compile("openclaw|clawdbot|hermes|claude", re.IGNORECASE)
MAY_NAME_ONE = {"systems", "demo", "config", "ui"}
"""Some config keys are named after a runtime, and the screen shortens the names of models."""


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def offenders(files, *prefixes):
    return [
        f"{path.relative_to(PACKAGE)} imports {name}"
        for path in files
        for name in imports(path)
        if f"{name}.".startswith(tuple(f"{prefix}." for prefix in prefixes))
    ]


@pytest.mark.parametrize("layer", sorted(LAYERS))
def test_a_layer_imports_none_above_it(layer):
    files = list((PACKAGE / layer).rglob("*.py"))
    assert files
    above = {*LAYERS, "moved"} - {layer, *MAY_IMPORT[layer].split()}
    assert not offenders(files, *(f"notgreen.{name}" for name in above))


def test_systems_holds_only_systems_and_none_imports_another():
    assert [path.name for path in (PACKAGE / "systems").glob("*.py")] == ["__init__.py"]
    systems = {path.parent for path in PACKAGE.glob("systems/*/__init__.py")}
    for system in systems:
        assert "\ndef discover(" in (system / "__init__.py").read_text(), system
        others = (f"notgreen.systems.{other.name}" for other in systems - {system})
        assert not offenders(system.rglob("*.py"), *others)


@pytest.mark.parametrize("layer", sorted(LAYERS - MAY_NAME_ONE))
def test_shared_code_names_no_runtime(layer):
    assert not [
        f"{path.relative_to(PACKAGE)}: {line.strip()}"
        for path in (PACKAGE / layer).rglob("*.py")
        for line in path.read_text().splitlines()
        if RUNTIMES.search(line)
    ]


def test_only_the_ui_imports_textual():
    files = [path for path in PACKAGE.rglob("*.py") if PACKAGE / "ui" not in path.parents]
    assert not offenders(files, "textual")


def test_rules_do_no_input_or_output():
    files = (PACKAGE / "rules").rglob("*.py")
    assert not offenders(files, "os", "subprocess", "sqlite3", "socket", "psutil", "time.time")


def test_the_engines_own_process_loads_no_reader_and_no_heavy_library(home):
    home.write(".openclaw/openclaw.json", "{}")
    script = (
        "import sys; from notgreen.cli.check import read_once\n"
        "from tests.support.live import plan_for\n"
        "assert read_once(plan_for()).sources; print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    loaded = done.stdout.split()
    assert "notgreen.engine.monitor" in loaded, done.stderr
    unwanted = ("textual", "httpx", "pystemd", "inotify_simple", "yaml", "notgreen.systems.")
    assert not [name for name in loaded if name.startswith(unwanted)]
