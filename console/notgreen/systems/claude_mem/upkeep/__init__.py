"""Where claude-mem is enabled, what its routing does, its version, and its use of the disk."""

from notgreen.readings.calls import call
from notgreen.readings.probes import Probe
from notgreen.readings.scope import Scope
from notgreen.systems.claude_mem.install import SYSTEM, Install
from notgreen.systems.claude_mem.upkeep.disk import REBUILD, read_index_size, sweep_data_dir
from notgreen.systems.claude_mem.upkeep.plugin import read_scope, read_versions
from notgreen.systems.claude_mem.upkeep.routing import read_routing
from notgreen.toolkit.upkeep.cruft import cruft_probe
from notgreen.toolkit.upkeep.databases import Watched, databases_probe
from notgreen.toolkit.upkeep.releases import latest_probe


def probes(scope: Scope, install: Install) -> list[Probe]:
    reads = {
        "scope": (read_scope, install.claude_dir),
        "version": (read_versions, install.claude_dir),
        "routing": (read_routing, install.data_dir),
        "index-size": (read_index_size, install.data_dir),
    }
    found = [
        Probe(
            name=f"upkeep-{name}", panes=("upkeep",), read=call(read, install), path=path, every=300
        )
        for name, (read, path) in reads.items()
    ]
    sweep = call(sweep_data_dir, install)
    found.append(cruft_probe(SYSTEM, "", "leftovers", install.data_dir, sweep))
    index = Watched(install.data_dir / "chroma/chroma.sqlite3", rebuild=REBUILD)
    found.append(databases_probe(SYSTEM, install.data_dir, [Watched(install.database), index]))
    return [*found, latest_probe(SYSTEM)] if scope.live else found
