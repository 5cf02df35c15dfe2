"""Installed as a user would, outside the checkout, with no compiler."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT, need
from tests.support.budget import plant_budget
from tests.support.needs import need_programs
from tests.support.terminal import terminal

OWN_HOME = os.environ.get("HOME", "/")
"""pip's settings and cache are there."""


def run(*command):
    env = {**os.environ, "HOME": OWN_HOME, "CC": "false", "CXX": "false"}
    done = subprocess.run(list(map(str, command)), env=env, capture_output=True, text=True)
    need(
        "No matching distribution" not in done.stderr or "from versions: none" not in done.stderr,
        "needs a package index",
    )
    assert done.returncode == 0, done.stdout + done.stderr


def repository(folder):
    need_programs("git")
    for name in ("console", "styles"):
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / name, folder / name, symlinks=True, ignore=ignore)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    who = ["-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "."], [*who, "commit", "-m", "All"]):
        run("git", "-C", folder, *step)
    return folder


@pytest.mark.slow
@pytest.mark.timeout(300)
@pytest.mark.parametrize("way", ["wheel", "git"])
def test_check_and_demo_work(home, tmp_path, way):
    source = f"git+file://{repository(tmp_path / 'source')}"
    if way == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", tmp_path / "source")
        (source,) = (tmp_path / "dist").glob("*.whl")
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    python, notgreen = tmp_path / "venv/bin/python", tmp_path / "venv/bin/notgreen"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-compile", source)
    shutil.rmtree(tmp_path / "source")
    plant_budget(home)
    done = subprocess.run([notgreen, "check"], cwd="/", capture_output=True, text=True)
    assert done.returncode == 2 and "truncated" in done.stdout
    with terminal([notgreen, "demo", "--all"], size=(160, 48)) as window:
        window.wait_for("DEMO", "NOT ANSWERING", "ghost", "never-ran", "0 unknown")
