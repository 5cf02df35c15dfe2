"""OpenClaw's config, and the skills, plugins, MCP servers and hooks that were added to it."""

from notgreen.readings.calls import call
from notgreen.readings.probes import Probe
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.install import Install
from notgreen.systems.openclaw.setup.config import read_config
from notgreen.systems.openclaw.setup.extensions import read_shared, read_workspace


def probes(scope: Scope, install: Install) -> list[Probe]:
    reads = [("setup-extensions", call(read_shared, install), install.state_dir)]
    reads += [
        (f"setup-{agent.id}", call(read_workspace, install, agent), agent.workspace)
        for agent in install.agents
    ]
    every = scope.config.refresh.poll  # the log is not watched
    return [
        config_probe(scope, install),
        *(
            Probe(name=n, panes=("setup",), read=read, path=path, every=every)
            for n, read, path in reads
        ),
    ]


def config_probe(scope: Scope, install: Install) -> Probe:
    """Units needs it too: to blame a crash loop on the config, and to make a restart safe."""
    return Probe(
        name="config",
        panes=("setup", "units") if scope.live else ("setup",),
        read=call(read_config, install),
        path=install.config_path,
        every=scope.config.refresh.poll,
    )
