"""Runs the `openclaw` command on the state folder that was read."""

import json
import shlex
from pathlib import Path
from typing import Any

import psutil

from notgreen.access.commands import Finished
from notgreen.access.processes import as_seen_by, has_open, open_paths
from notgreen.access.shapes import dig
from notgreen.model.fixes import FixFailed, Refused
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.folders import state_dir_for
from notgreen.systems.openclaw.install import Install, Version, parse_version
from notgreen.toolkit.owners_program import OwnersProgram, as_seen_inside, listener

_HELD_OPEN = ("state/openclaw.sqlite", "tasks/runs.sqlite", "tmp/openclaw-*/gateway.state.lock")


def shown(install: Install, *arguments: str) -> str:
    """The command as a person would type it."""
    return shlex.join([*install.typed, *arguments])


def serves(process: psutil.Process, state_dir: Path) -> bool | None:
    """Whether a gateway process works on this very folder. None if there is no telling."""
    if has_open(process, state_dir):
        return True
    try:
        names = [process.name(), *(Path(word).name for word in process.cmdline()[:2])]
        if not any(name.startswith("openclaw") for name in names):
            return None
        if folders := _state_dirs_in_use(process):
            return any(folder.samefile(state_dir) for folder in folders)
        env = process.environ()
        theirs = state_dir_for(env, Path(env["HOME"]))
        same = as_seen_by(process, theirs).samefile(state_dir)
    except (psutil.Error, OSError, KeyError):
        return None
    # `--profile` moves the folder from inside the process, where we cannot see it.
    return None if not same and state_dir.name.startswith(".openclaw-") else same


def _state_dirs_in_use(process: psutil.Process) -> list[Path]:
    """By the files that a gateway keeps open."""
    return [
        as_seen_by(process, path.parents[held.count("/")])
        for path in open_paths(process)
        for held in _HELD_OPEN
        if path.match(held)
    ]


class OpenClaw(OwnersProgram):
    """Raises `Refused` unless the gateway that the command would reach serves this folder."""

    def __init__(self, scope: Scope, install: Install) -> None:
        aim = {
            "OPENCLAW_STATE_DIR": str(as_seen_inside(scope, install.state_dir)),
            "OPENCLAW_CONFIG_PATH": str(as_seen_inside(scope, install.config_path)),
        }
        if install.profile:
            aim["OPENCLAW_PROFILE"] = install.profile
        if not scope.command_prefix:  # the very port whose holder is checked below
            aim |= {"OPENCLAW_GATEWAY_PORT": str(install.port), "OPENCLAW_GATEWAY_URL": ""}
        if dig(install.settings, "gateway", "mode") == "remote":
            raise Refused('gateway.mode is "remote", so the command would reach another box')
        super().__init__(scope, "openclaw", install.state_dir, aim)
        self.install = install
        if not scope.command_prefix:
            gateway = listener(install.port)
            proof = serves(gateway, install.state_dir) if gateway else None
            # A profile may be a copy too, with the first one's port and token.
            needs_proof = scope.foreign or (install.profile and gateway)
            if proof is False or (needs_proof and not proof):
                raise Refused(
                    f"no gateway on port {install.port} provably serves {install.state_dir}; "
                    "on a copy, the fix would reach the original"
                )

    def version(self) -> Version | None:
        """Of the installed command, which may be newer than the files say."""
        return parse_version(self.run("--version", timeout=60).stdout)

    def json(self, *arguments: str, timeout: float = 300) -> Any:
        """What a command prints as JSON, whatever its exit status, which proves nothing."""
        return _printed_json(self.run(*arguments, timeout=timeout))

    def gateway_call(
        self, method: str, params: dict[str, Any], timeout: float = 300, *flags: str
    ) -> Any:
        return self.json(
            *("gateway", "call", method, *flags, "--json", "--params", json.dumps(params)),
            *("--timeout", str(int(timeout * 1000))),
            timeout=timeout + 60,
        )


def _printed_json(finished: Finished) -> Any:
    lines = finished.stdout.splitlines(keepends=True)
    for start, line in enumerate(lines):  # notices may come first
        if line.startswith(("{", "[")):
            try:
                return json.JSONDecoder().raw_decode("".join(lines[start:]))[0]
            except ValueError:
                continue
    raise FixFailed(f"openclaw: {finished.complaint}")
