"""How to start claude-mem's worker: as it was started, or else as its plugin would."""

import re
import shlex
from contextlib import suppress
from pathlib import Path

import psutil
from msgspec import Struct

from notgreen.access import commands, files
from notgreen.access.accounts import account
from notgreen.access.shapes import dig
from notgreen.model.errors import Unreadable
from notgreen.model.fixes import Refused
from notgreen.readings.scope import Account, Scope
from notgreen.readings.upkeep import version_order
from notgreen.systems.claude_mem.install import Install
from notgreen.systems.claude_mem.worker import SCRIPT
from notgreen.toolkit.owners_program import environment_for, runner_of

_START_SECONDS = 120


class Launch(Struct, kw_only=True):
    argv: list[str]
    """The runtime and the worker's script."""
    env: dict[str, str]
    user: Account

    @property
    def shown(self) -> str:
        return shlex.join([*self.argv, "start"])

    @property
    def version(self) -> str:
        return _version_of(Path(self.argv[-1]))

    def start(self) -> commands.Finished:
        argv = [*self.argv, "start"]
        return commands.run(argv, timeout=_START_SECONDS, user=self.user, env=self.env)


def launch_for(scope: Scope, install: Install, process: psutil.Process | None) -> Launch:
    """Raises `Refused` if it could not be started, so that it is not stopped either."""
    user = account(process.uids().real) if process else runner_of(scope, install.data_dir)
    commands.require_rights_of(user, "npx claude-mem restart")
    if process:
        env, words = process.environ(), process.cmdline()
        at = next(index for index, word in enumerate(words) if Path(word).name == SCRIPT)
        runtime, script = words[:at], Path(process.cwd(), words[at])
    else:
        env = environment_for(scope, user, ["CLAUDE_"] if scope.owner else []) | {
            "HOME": str(scope.home)
        }
        runtime, script = ["bun"], installed_script(install)
    if not script.is_file():  # the plugin was updated under it
        script = installed_script(install)
    argv = [*runtime, str(script)]
    program = commands.which(argv[0], env)
    if program is None:
        raise Refused(f"{argv[0]} is not on PATH, so the worker could not be started.")
    claude_dir = Path(env.get("CLAUDE_CONFIG_DIR") or install.claude_dir)
    with suppress(Unreadable):
        enabled = dig(files.read_json(claude_dir / "settings.json"), "enabledPlugins")
        if dig(enabled, "claude-mem@thedotmack") is False:
            raise Refused(
                f"The plugin is disabled in {claude_dir}/settings.json, so no worker would start.",
                "claude plugin enable claude-mem@thedotmack",
            )
    return Launch(argv=[program, *argv[1:]], env=env, user=user)


def installed_script(install: Install) -> Path:
    named = Path(install.settings.get("CLAUDE_MEM_WORKER_SCRIPT_PATH", ""))
    if named.is_file():
        return named
    plugins = install.claude_dir / "plugins"
    roots = [
        *plugins.glob("cache/thedotmack/claude-mem/*"),
        plugins / "marketplaces/thedotmack/plugin",
    ]
    scripts = [root / "scripts" / SCRIPT for root in roots if not (root / ".orphaned_at").exists()]
    if found := [script for script in scripts if script.is_file()]:
        return max(found, key=lambda script: version_order(_version_of(script) or "0"))
    raise Refused(
        f"There is no {SCRIPT} under {plugins}.",
        "npx claude-mem restart",
    )


def _version_of(script: Path) -> str:
    root = script.parent.parent
    for folder in (root, root.parent):
        with suppress(Unreadable):
            if version := dig(files.read_json(folder / "package.json"), "version"):
                return str(version)
    return root.name if re.fullmatch(r"\d+\.\d+\.\d+", root.name) else ""
