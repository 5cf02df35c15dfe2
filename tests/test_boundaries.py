"""Holds the arrows between the packages."""

import ast
import subprocess
import sys

import pytest

from tests.support import ROOT

PACKAGE = ROOT / "console/notgreen"
FORBIDDEN = {
    "model": "access systems rules engine ui cli",
    "config": "access systems rules engine ui cli",
    "readings": "access systems rules engine ui cli",
    "rules": "access systems engine ui cli",
    "access": "systems rules engine ui cli",
    "systems": "rules engine ui cli",
    "engine": "systems ui cli",
    "fleet": "systems rules ui cli watch",
    "watch": "systems rules ui cli fleet",
    "ui": "access systems rules engine fleet watch cli",
}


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


@pytest.mark.parametrize("layer", FORBIDDEN)
def test_a_layer_imports_none_above_it(layer):
    files = list((PACKAGE / layer).rglob("*.py"))
    assert files
    assert not offenders(files, *(f"notgreen.{name}" for name in FORBIDDEN[layer].split()))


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
    unwanted = ("textual", "httpx", "pystemd", "watchfiles", "yaml", "notgreen.systems.")
    assert not [name for name in loaded if name.startswith(unwanted)]
