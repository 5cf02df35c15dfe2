"""Looks up a program's latest release through the user's own npm, and so their own registry."""

import re
import shlex

from notgreen.access import commands
from notgreen.model.errors import Absent, Unreadable
from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope
from notgreen.readings.upkeep import LatestRelease

_TIMEOUT = 20.0


def latest_probe(package: str) -> Probe:
    read = call(read_latest, package)
    return Probe(
        name="upkeep-latest", panes=("upkeep",), read=read, depth="deep", deadline=_TIMEOUT + 5
    )


def read_latest(scope: Scope, package: str) -> Outcome:
    env = commands.environment(scope.user)
    npm = commands.which("npm", env)
    if npm is None:
        raise Absent("no npm to ask for the latest release")
    asking = ["view", package, "version"]
    try:
        finished = commands.run([npm, *asking], timeout=_TIMEOUT, user=scope.user, env=env)
    except Unreadable as error:
        return _not_looked_up(package, str(error))
    version = finished.stdout.strip()
    if finished.status or not re.fullmatch(r"\d+\.\d+\.\d+\S*", version):
        return _not_looked_up(package, f"npm view: {finished.complaint}")
    latest = LatestRelease(
        system=package,
        owner="",
        subject="latest",
        version=version,
        command=shlex.join(["npm", *asking]),
    )
    return Outcome(readings=[latest], examined=1, detail=version)


def _not_looked_up(package: str, why: str) -> Outcome:
    """A box that cannot reach a registry is no less healthy."""
    gap = f"the latest release of {package} (npm could not look it up)"
    return Outcome(state="absent", detail=why, not_watched=[gap])
