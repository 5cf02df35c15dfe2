"""`notgreen skill`: teaches an agent to diagnose itself with our read-only commands."""

import argparse
import importlib
import shlex
import sys
from pathlib import Path

from notgreen.access.accounts import acting_as, owner_of
from notgreen.access.writing import write_atomically
from notgreen.cli.parser import UNUSABLE, UsageError
from notgreen.cli.planning import make_plan
from notgreen.engine.plan import systems_with
from notgreen.model.errors import Unreadable
from notgreen.readings.scope import Scope

_TEMPLATE = Path(__file__).with_name("SKILL.md")


def run(arguments: argparse.Namespace) -> int:
    if not arguments.install:
        print(_TEMPLATE.read_text("utf-8"), end="")
        return 0
    scope = make_plan(arguments).scope
    if scope.read_only:
        raise UsageError("--install writes files, which read-only mode rules out")
    folders = _runtime_folders(scope)
    if not folders:
        raise UsageError(f"no agent was found in {scope.home}, so nothing was installed")
    # A gateway's PATH seldom has the folder that notgreen was installed to.
    command = shlex.join([sys.executable, "-m", "notgreen"])
    text = (
        _TEMPLATE.read_text("utf-8") + f"\nIf `notgreen` is not found, run `{command}` instead.\n"
    )
    installed = [_install(folder, text.encode()) for folder in folders]
    return 0 if all(installed) else UNUSABLE


def _runtime_folders(scope: Scope) -> list[Path]:
    try:
        return [
            folder
            for module in systems_with("skill").values()
            for folder in importlib.import_module(module).folders(scope)
            if folder.is_dir()
        ]
    except (Unreadable, OSError) as error:
        raise UsageError(str(error)) from None


def _install(folder: Path, content: bytes) -> bool:
    path = folder / "skills/notgreen/SKILL.md"
    try:
        owner = owner_of(folder)
        with acting_as(owner):
            path.parent.mkdir(parents=True, exist_ok=True)
            earlier = path.read_bytes() if path.exists() else content
        if earlier != content:
            write_atomically(backup := path.with_suffix(".md.bak"), earlier, owner)
            print(f"Kept the earlier one as {backup}")
        write_atomically(path, content, owner)
    except OSError as error:
        print(f"notgreen: {path} could not be written: {error.strerror}", file=sys.stderr)
        return False
    print(f"Installed {path}")
    return True
