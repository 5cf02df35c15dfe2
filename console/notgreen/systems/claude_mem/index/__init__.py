"""claude-mem's rows against the documents in Chroma."""

from notgreen.readings.calls import Call, call
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope
from notgreen.systems.claude_mem.index.chroma import is_off, is_remote
from notgreen.systems.claude_mem.index.reading import read_index
from notgreen.systems.claude_mem.index.trial import TRIAL_SECONDS, try_chroma
from notgreen.systems.claude_mem.install import Install


def probes(scope: Scope, install: Install) -> list[Probe]:
    limits, remote = scope.config.index, is_remote(install) and not is_off(install)
    diff = Probe(
        name="index",
        panes=("index",),
        read=call(_read_with_fixes, install),
        path=install.data_dir,
        every=limits.remote_every if remote else None,
        deadline=limits.timeout + 5 if remote else None,
    )
    trial = Probe(
        name="index-embedding",
        panes=("index",),
        read=call(try_chroma, install),
        depth="deep",
        deadline=TRIAL_SECONDS + 5,
    )
    return [diff, trial] if scope.live else [diff]


def _read_with_fixes(scope: Scope, install: Install) -> Outcome:
    from notgreen.systems.claude_mem.fixes import Rebootstrap, Restart  # they read the index too

    offers: dict[str, Call] = {
        "restart": call(Restart, install),
        "rebootstrap": call(Rebootstrap, install),
    }
    outcome = read_index(scope, install)
    for reading in outcome.readings:
        reading.offers = offers
    return outcome
