"""Whether claude-mem still turns sessions into observations."""

from notgreen.readings.calls import call
from notgreen.readings.probes import Probe
from notgreen.readings.scope import Scope
from notgreen.systems.claude_mem.install import Install
from notgreen.systems.claude_mem.recall.capture import read_capture


def probes(scope: Scope, install: Install) -> list[Probe]:
    read = call(read_capture, install)
    return [Probe(name="capture", panes=("recall",), read=read, path=install.data_dir)]
