"""claude-mem's worker, asked directly."""

import time
from contextlib import suppress
from typing import Any

import psutil

from notgreen.access import files
from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope
from notgreen.readings.units import Daemon
from notgreen.systems.claude_mem.fixes import Restart
from notgreen.systems.claude_mem.install import SYSTEM, Install
from notgreen.systems.claude_mem.log import recent_lines
from notgreen.systems.claude_mem.worker import SCRIPT, Worker, find_worker
from notgreen.toolkit.units.daemons import outcome_of
from notgreen.toolkit.units.leaks import orphans

_DEADLINE = 5
_CHROMA = "chroma-mcp"
_STOPPED_CLEANLY = ".worker-clean-shutdown"


def probes(scope: Scope, install: Install) -> list[Probe]:
    probe = Probe(
        name="worker",
        panes=("units",),
        read=call(read_worker, install),
        path=install.data_dir,
        every=scope.config.units.every,
        deadline=_DEADLINE,
    )
    return [probe] if scope.live else []


def read_worker(scope: Scope, install: Install) -> Outcome:
    worker = find_worker(scope, install)
    health_url = f"{worker.url}/api/health"
    daemon = Daemon(
        system=SYSTEM,
        owner="",
        subject="claude-mem worker",
        key="worker",
        answer="silent",
        seen=f"no worker answers on port {worker.port}",
        says="running" if worker.record else "stopped",
        crashed=worker.record is not None,
        on_demand=True,
        unit=worker.unit,
        program=SCRIPT,
        says_from=str(install.data_dir / "worker.pid"),
        really_from=health_url,
        start_command="npx claude-mem start",
        command=f"curl -s {health_url}",
        offers={"restart": call(Restart, install)},
        logs=call(recent_lines, install),
    )
    if not worker.in_sight:
        daemon.answer, daemon.seen = "out-of-sight", "no worker on this box uses this folder"
    elif health := worker.health():
        daemon.answer, daemon.seen = "answers", _answer(worker, health)
        daemon.says = "running"
        daemon.pid = worker.process.pid if worker.process else None
    elif worker.process and worker.alive:
        daemon.pid = worker.process.pid
        with suppress(psutil.Error):
            young = time.time() - worker.began < scope.config.units.worker_start
            daemon.starting = young and worker.process.status() != psutil.STATUS_STOPPED
    elif worker.inside and worker.alive:
        daemon.starting = time.time() - worker.began < scope.config.units.worker_start
    elif not worker.record and (marker := files.status(install.data_dir / _STOPPED_CLEANLY)):
        daemon.stopped_at = marker.st_mtime
    if worker.in_sight and not worker.inside:
        folder = str(install.data_dir / "chroma")
        daemon.orphans = orphans(scope, [_CHROMA], lambda each: _is_chroma(each.cmdline(), folder))
    return outcome_of(scope, daemon)


def _is_chroma(command: list[str], folder: str) -> bool:
    line = f"{' '.join(command)} "
    return _CHROMA in line and f"--data-dir {folder} " in line


def _answer(worker: Worker, health: dict[str, Any]) -> str:
    ready = ", but has not finished loading" if health.get("initialized") is False else ""
    return f"it answers on port {worker.port}{ready}"
