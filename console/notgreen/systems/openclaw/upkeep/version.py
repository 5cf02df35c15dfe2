"""The version that the gateway runs, beside the one that is installed."""

from contextlib import suppress
from pathlib import Path

from notgreen.access import commands, files, http
from notgreen.access.shapes import dig
from notgreen.model.errors import Absent, Unreadable
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.readings.upkeep import Versions
from notgreen.systems.openclaw.install import SYSTEM, Install
from notgreen.systems.openclaw.program import shown
from notgreen.toolkit.owners_program import environment_for

_PACKAGE_DEPTH = 3


def read_versions(scope: Scope, install: Install) -> Outcome:
    versions = Versions(
        system=SYSTEM,
        owner="",
        subject="version",
        restart=shown(install, "gateway", "restart"),
        upgrade=shown(install, "update"),
        command=shown(install, "gateway", "status"),
    )
    if not scope.foreign:
        versions.installed, versions.installed_from = _installed(scope)
    # A foreign home's port is its own only if our config says so.
    if install.gateway_url and (scope.gateway_url or versions.installed):
        versions.running, versions.running_from = _running(install)
    if not versions.installed and not versions.running:
        if not install.release:
            raise Absent("no openclaw command, and its files name no version")
        versions.installed, versions.installed_from = install.release, str(install.state_dir)
    return Outcome(readings=[versions], examined=1)


def _installed(scope: Scope) -> tuple[str, str]:
    """From the package that the command belongs to, without paying for a start of Node."""
    program = commands.which("openclaw", environment_for(scope))
    for folder in Path(program).resolve().parents[:_PACKAGE_DEPTH] if program else ():
        with suppress(Unreadable):
            package = files.read_json(folder / "package.json")
            if dig(package, "name") == "openclaw":
                return str(dig(package, "version") or ""), str(folder / "package.json")
    return "", ""


def _running(install: Install) -> tuple[str, str]:
    url = f"{install.gateway_url}/startupz"
    try:
        reply = http.request(url, certificate=install.certificate)
    except Unreadable:
        return "", ""  # Units reports a gateway that is down
    with suppress(Unreadable):
        return str(dig(reply.json(), "version") or ""), url
    # An older gateway serves its web page there, and stamps its database when it starts.
    stamped = reply.status == 200 and install.database.exists()
    return (install.release, str(install.database)) if stamped else ("", "")
