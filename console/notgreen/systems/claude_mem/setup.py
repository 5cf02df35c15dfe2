"""claude-mem's settings."""

from contextlib import suppress

from notgreen.access import tracking
from notgreen.model.errors import Unreadable
from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope
from notgreen.readings.setup import ConfigFile
from notgreen.systems.claude_mem.install import SYSTEM, Install, parse_settings
from notgreen.systems.claude_mem.upkeep.plugin import installed_version
from notgreen.systems.claude_mem.worker import Worker, find_worker
from notgreen.text.redaction import secrets_in
from notgreen.toolkit.setup.config_files import Malformed, OnDisk, is_loopback, on_disk
from notgreen.toolkit.setup.last_run import keep_as_last_run
from notgreen.toolkit.setup.revert import offer_revert

_PORT, _HOST = "CLAUDE_MEM_WORKER_PORT", "CLAUDE_MEM_WORKER_HOST"


def probes(scope: Scope, install: Install) -> list[Probe]:
    read = call(read_settings, install)
    return [Probe(name="config", panes=("setup",), read=read, path=install.data_dir)]


def read_settings(scope: Scope, install: Install) -> Outcome:
    worker, outcome = None, Outcome()
    with suppress(Unreadable):  # Units reports it
        worker = find_worker(scope, install) if scope.live else None
    for path, key in install.settings_files.items():
        if file := on_disk(scope, path):
            config = _config(scope, file, worker if worker and worker.alive else None)
            config.key = key
            if key == path.name:
                config.release = _release(install)
            outcome.readings.append(config)
            outcome.examined += 1
    return outcome


def _config(scope: Scope, file: OnDisk, worker: Worker | None) -> ConfigFile:
    config = ConfigFile(**file.row, system=SYSTEM, owner="", program=SYSTEM)
    try:
        settings = parse_settings(file.path, file.text)
    except Malformed as error:
        config.rejection, config.offers = error.rejection, offer_revert(scope, file)
        return config
    port, host = settings.get(_PORT, ""), scope.env.get(_HOST) or settings.get(_HOST)
    if host and not is_loopback(host):
        config.exposure = f"The worker is set to listen on {host}, and it asks for no login."
        config.to_close = (
            f'Set {_HOST} to "127.0.0.1" and restart the worker, or firewall its port.'
        )
    # An older file that disagrees with the worker has been overruled by the environment.
    is_newer = worker and (file.changed_at or 0) > worker.began
    if worker and is_newer and port not in ("", str(worker.port)) and _PORT not in scope.env:
        config.waiting, config.offers = [_PORT], offer_revert(scope, file)
        config.why_waiting = f"The worker still listens on port {worker.port}."
    else:
        config.proof = "settings.json parses, and no change in it is known to need a restart."
        keep_as_last_run(
            scope, file, [*secrets_in(settings), settings.get("CLAUDE_MEM_REDIS_URL", "")]
        )
    return config


def _release(install: Install) -> str:
    with suppress(Unreadable), tracking.unwatched():  # Upkeep reports it
        return installed_version(install)[0]
    return ""
