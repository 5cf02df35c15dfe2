"""What a system does before it reads a folder that is not simply the user's own."""

import os
import shlex
import sys
from pathlib import Path

from msgspec.structs import replace

from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.toolkit.homes.layouts import Layout


def entered(scope: Scope, folder: Path) -> Scope:
    """The scope as the container that uses this folder sees things, if there is one."""
    if not scope.enclosures:
        return scope
    real = Path(os.path.realpath(folder))
    holders = [each for each in scope.enclosures if real.is_relative_to(each.folder)]
    if not holders:
        return replace(scope, enclosure=None)
    found = max(holders, key=lambda each: len(each.folder.parts))
    if inside := found.inside(real):  # so that its paths are spelt as ours are
        mounts = {target: source for target, source in found.mounts.items() if source != str(real)}
        found = replace(found, mounts=mounts | {str(inside): str(folder)})
    return replace(
        scope,
        enclosure=found,
        foreign=True,
        env=found.env,
        command_prefix=scope.command_prefix or found.exec_prefix(),
    )


def is_mounted_alone(scope: Scope, folder: Path) -> bool:
    """A profile that has a container to itself is the default one in there."""
    return scope.enclosure is not None and scope.enclosure.folder == folder.resolve()


def forbidden(scope: Scope, layout: Layout, folder: Path | None = None) -> Outcome | None:
    """One row for a folder that we may not read, where every pane would otherwise have its own."""
    if not scope.used_by and not scope.enclosures:
        return None
    folder = folder or layout.folder_in(scope.home, scope.env)
    enclosure = entered(scope, folder).enclosure
    who = f"The container {enclosure.name}" if enclosure else scope.used_by
    if not who or not any(map(_is_denied, [folder, *(folder / name for name in layout.files)])):
        return None
    command = as_root()
    detail = f"{scope.user.name} may not read {folder}. {who} runs {layout.title} there."
    return Outcome(state="unreadable", detail=f"{detail} To read it, run: {command}", needs=command)


def as_root() -> str:
    """With our whole path, which sudo's PATH seldom has."""
    script = Path(sys.executable).with_name("notgreen")
    ours = [str(script)] if script.exists() else [sys.executable, "-m", "notgreen"]
    return shlex.join(["sudo", *ours, "check"])


def _is_denied(path: Path) -> bool:
    try:
        os.close(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
    except OSError as error:
        return isinstance(error, PermissionError)
    return False
