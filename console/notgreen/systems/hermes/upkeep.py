"""What Hermes leaves lying about, and the health of its databases."""

from pathlib import Path

from notgreen.readings.calls import call
from notgreen.readings.probes import Probe
from notgreen.readings.scope import Scope
from notgreen.systems.hermes.install import SYSTEM, Install
from notgreen.toolkit.upkeep.cruft import cruft_probe
from notgreen.toolkit.upkeep.databases import Watched, databases_probe
from notgreen.toolkit.upkeep.leftovers import Sweep


def probes(scope: Scope, install: Install) -> list[Probe]:
    sweep = call(sweep_home, install.home)
    paths = install.home / "state.db", install.home / "cron/executions.db"
    watched = [Watched(path, install.profile) for path in paths]
    return [
        cruft_probe(SYSTEM, install.profile, "leftovers", install.home, sweep),
        databases_probe(SYSTEM, install.home, watched, install.profile),
    ]


def sweep_home(scope: Scope, home: Path) -> Sweep:
    sweep = Sweep(scope, home)
    sweep.add_old_logs(home / "logs")
    sweep.add_old("dump", sweep.listing(home / "sessions", r"request_dump_.+\.json"))
    sweep.add_old("backup", sweep.listing(home, r"config\.yaml\.corrupt\..+\.bak"))
    # These may be the only copy of what a repair or a rewrite lost.
    rescued = sweep.listing(home / "memories", r".+\.md\.bak\.\d+")
    rescued |= sweep.listing(home, r"state\.db\.malformed-backup-.+")
    sweep.keep("rescue copies", rescued.values())
    return sweep
