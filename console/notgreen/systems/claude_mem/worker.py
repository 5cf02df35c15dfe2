"""Finds the worker that serves a data folder, and asks it things."""

import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import psutil
from msgspec import Struct
from msgspec.structs import replace

from notgreen.access import files, http, tracking
from notgreen.access.processes import alive, as_seen_by, has_open
from notgreen.access.shapes import shaped
from notgreen.model.errors import Unreadable
from notgreen.readings.scope import Scope
from notgreen.systems.claude_mem.in_container import Inside
from notgreen.systems.claude_mem.install import Install
from notgreen.text.redaction import secrets_in
from notgreen.toolkit.owners_program import listener, prefix_user

SCRIPT = "worker-service.cjs"


class PidFile(Struct, rename="camel"):
    pid: int
    port: int = 0
    started_at: datetime | None = None


class Worker(Struct, kw_only=True):
    record: PidFile | None
    port: int
    url: str
    process: psutil.Process | None = None
    """The one that the pid file names, or else whatever holds the port."""
    proof: bool | None = None
    """Whether that process works on this very folder. None if there is no telling."""
    in_sight: bool = True
    """False for a copy or a container, whose pid and port may be somebody else's."""
    inside: Inside | None = None
    """The way into its container. It then has no `process` that we could use."""
    command: list[str] = []
    """Its command line in there."""

    @property
    def pid(self) -> int | None:
        """As the worker itself knows it."""
        if self.inside:
            return self.record.pid if self.record and self.proof else None
        return self.process.pid if self.process else None

    @property
    def alive(self) -> bool:
        named = self.record and self.process and self.record.pid == self.process.pid
        return self.in_sight and bool(self.proof or named)

    @property
    def began(self) -> float:
        """By its own record where it has one: the kernel's is good only to a second."""
        record, process = self.record, self.process
        if record and record.started_at and record.pid == self.pid:
            return record.started_at.timestamp()
        return process.create_time() if process else 0.0

    @property
    def unit(self) -> str:
        """The systemd service that exists to run it. One that started its editor is not that."""
        if self.process and self.alive:
            with suppress(OSError, psutil.Error):
                groups = Path(f"/proc/{self.process.pid}/cgroup").read_text()
                if found := re.search(r"/_?([^/\n]+\.service)$", groups, re.MULTILINE):
                    main = self.process.environ().get("SYSTEMD_EXEC_PID") == str(self.process.pid)
                    return found[1] if main or "claude-mem" in found[1] else ""
        return ""

    def request(self, path: str, timeout: float) -> http.Reply:
        if self.inside:
            return self.inside.request(self.url + path, timeout)
        return http.request(self.url + path, timeout=timeout)

    def ask(self, path: str, timeout: float = 2.0) -> dict[str, Any]:
        reply = self.request(path, timeout)
        return shaped(reply.json(), dict[str, Any], reply.url)

    def health(self) -> dict[str, Any] | None:
        """None unless a worker answers."""
        with suppress(Unreadable):
            if self.pid and self.in_sight and "pid" in (health := self.ask("/api/health")):
                return health
        return None


def find_worker(scope: Scope, install: Install) -> Worker:
    """Only for a live scope. Nothing is sent to any port."""
    path = install.data_dir / "worker.pid"
    written = files.read_json(path)
    record = None if written is None else shaped(written, PidFile, str(path))
    port = record.port if record and record.port else install.port
    started = record.started_at.timestamp() if record and record.started_at else None
    process = None
    if not scope.command_prefix:
        process = (alive(record.pid, started) if record else None) or listener(port)
    proof = _serves(process, install) if process else None
    in_sight = bool(proof) if scope.foreign else not (record and proof is False)
    host = install.settings.get("CLAUDE_MEM_WORKER_HOST", "").strip("[]")
    host = "127.0.0.1" if host in ("", "0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    if scope.enclosure:
        return _in_container(scope, Worker(record=record, port=port, url=f"http://{host}:{port}"))
    return Worker(
        record=record,
        port=port,
        url=f"http://{host}:{port}",
        process=None if proof is False else process,
        proof=proof,
        in_sight=in_sight,
    )


def _in_container(scope: Scope, worker: Worker) -> Worker:
    inside = Inside(scope.command_prefix, prefix_user(scope))
    try:
        command = inside.command_of(worker.record.pid) if worker.record else []
    except Unreadable:
        return replace(worker, in_sight=False)
    proof = any(Path(word).name == SCRIPT for word in command) or None
    return replace(worker, inside=inside, command=command if proof else [], proof=proof)


def as_run(install: Install, worker: Worker) -> Install:
    """With the running worker's own variables, which beat its settings file."""
    with suppress(psutil.Error):
        if worker.process and worker.proof:
            env = worker.process.environ()
            own = {name: value for name, value in env.items() if name.startswith("CLAUDE_MEM_")}
            tracking.hide(secrets_in(own))
            marks = install.marks_file
            if own.get("CLAUDE_MEM_DATA_DIR"):
                marks = install.data_dir / marks.name
            return replace(install, settings=install.settings | own, marks_file=marks)
    return install


def _serves(process: psutil.Process, install: Install) -> bool | None:
    try:
        if not any(Path(word).name == SCRIPT for word in process.cmdline()):
            return None
        # A copied home's settings name the original's data, and its watermarks are its own.
        home_folder = install.marks_file.parent
        if home_folder == install.data_dir and has_open(process, home_folder):
            return True
        env = process.environ()
        named = env.get("CLAUDE_MEM_DATA_DIR", "")
        theirs = Path(env["HOME"]) / (named.removeprefix("~/") or ".claude-mem")
        ours = install.data_dir if named else home_folder
        return as_seen_by(process, theirs).samefile(ours)
    except (psutil.Error, OSError, KeyError):
        return None
