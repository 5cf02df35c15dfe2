"""Runs the `hermes` command on the profile that was read."""

import shlex

from notgreen.access.commands import Finished
from notgreen.readings.scope import Scope
from notgreen.systems.hermes.install import Install
from notgreen.toolkit.homes.entering import is_mounted_alone
from notgreen.toolkit.owners_program import OwnersProgram, as_seen_inside


def shown(install: Install, *arguments: str) -> str:
    """The command as a person would type it."""
    return shlex.join([*install.typed, *arguments])


class Hermes(OwnersProgram):
    """The command works on the files under HERMES_HOME itself; it asks no server."""

    def __init__(self, scope: Scope, install: Install) -> None:
        alone = is_mounted_alone(scope, install.home)
        self.profile = "default" if alone else install.profile
        aim = {"HERMES_HOME": str(as_seen_inside(scope, install.home if alone else install.root))}
        installed = install.root / "hermes-agent/venv/bin"
        super().__init__(scope, "hermes", install.home, aim, [installed])
        self.install = install

    def run(self, *arguments: str, timeout: float = 300) -> Finished:
        # Without -p, `active_profile` would choose.
        return super().run("-p", self.profile, *arguments, timeout=timeout)
