"""A container as the Engine API describes it."""

import math
import struct
import time
from typing import Any, Literal

from msgspec import Struct, field

from notgreen.access import tracking
from notgreen.access.shapes import dig, shaped
from notgreen.readings.units import Phase
from notgreen.systems.containers.engine import Engine
from notgreen.text.redaction import secrets_in
from notgreen.toolkit.jobs.schedules import parse_time
from notgreen.toolkit.secret_stores import hide_assignments

_KILLED = 137
_STOP_SIGNALS = (130, _KILLED, 143)
"""How `docker stop` or Ctrl+C ends a program that does not catch the signal."""
_FRAME = struct.Struct(">BxxxI")

Status = Literal[
    "created", "running", "paused", "restarting", "removing", "exited", "dead",
    "configured", "initialized", "stopping", "stopped",  # Podman's
]  # fmt: skip


class State(Struct, kw_only=True, rename="pascal"):
    status: Status
    pid: int = 0
    exit_code: int = 0
    error: str = ""
    oom_killed: bool = field(default=False, name="OOMKilled")
    started_at: str = ""
    finished_at: str = ""
    health: dict[str, Any] | None = None


class Inspected(Struct, kw_only=True, rename="pascal"):
    id: str
    restart_count: int
    state: State
    config: dict[str, Any] | None = None
    host_config: dict[str, Any] | None = None
    mounts: list[dict[str, Any]] | None = None
    network_settings: dict[str, Any] | None = None
    path: str = ""
    args: list[str] | None = None

    @property
    def image(self) -> str:
        return str(dig(self.config, "Image") or "")

    @property
    def command(self) -> tuple[str, ...]:
        """With its entry point."""
        words = self.args or []
        # Podman repeats a program that has no arguments.
        return (self.path, *words) if words != [self.path] else (self.path,)

    @property
    def env(self) -> dict[str, str]:
        return dict(str(each).partition("=")[::2] for each in dig(self.config, "Env") or ())

    def label(self, name: str) -> str:
        return str(dig(self.config, "Labels", name) or "")

    @property
    def started(self) -> float | None:
        return _epoch(self.state.started_at)

    @property
    def ran_for(self) -> float | None:
        started, finished = self.started, _epoch(self.state.finished_at)
        if not started or not finished or self.state.status in ("running", "paused"):
            return None
        return max(finished - started, 0.0)  # one that dies at once may end before it starts

    @property
    def phase(self) -> Phase:
        """A one-off that exited badly months ago is no fault: only one that should be up fails."""
        state = self.state
        if state.status in ("running", "restarting"):
            return "up" if state.status == "running" else "waiting"
        policy = dig(self.host_config, "RestartPolicy", "Name") or "no"
        crashed = state.oom_killed or state.exit_code not in (0, *_STOP_SIGNALS)
        if retries := dig(self.host_config, "RestartPolicy", "MaximumRetryCount"):
            # With retries left, the engine would have started it again unless it was stopped.
            crashed = self.restart_count >= retries and (crashed or state.exit_code == _KILLED)
        fell = (policy != "no" and state.error) or (policy == "on-failure" and crashed)
        return "failed" if fell or state.status == "dead" else "stopped"

    def may_come_back(self, within: float) -> bool:
        """Podman has no status "restarting": between two runs, a container reads "exited"."""
        policy = dig(self.host_config, "RestartPolicy", "Name") or "no"
        retries = dig(self.host_config, "RestartPolicy", "MaximumRetryCount") or math.inf
        would = policy in ("always", "unless-stopped") or (
            policy == "on-failure" and self.state.exit_code != 0 and self.restart_count < retries
        )
        just_ended = time.time() - (_epoch(self.state.finished_at) or 0) < within
        between = self.state.status not in ("running", "restarting", "paused", "removing", "dead")
        return would and between and just_ended and self.restart_count > 0

    @property
    def exit(self) -> str:
        state = self.state
        if state.status == "paused":
            return "paused"
        if state.oom_killed:
            return "killed for lack of memory"
        if state.error:
            return "could not be started"
        return f"exit status {state.exit_code}" if self.ran_for is not None else ""


def inspect(engine: Engine, container_id: str) -> Inspected:
    found = shaped(engine.json(f"/containers/{container_id}/json"), Inspected, engine.socket)
    config = found.config or {}
    hide_assignments(config.get("Env") or (), str(config.get("Image")))
    tracking.hide(secrets_in(config.get("Cmd"), "command"))
    return found


def _epoch(text: str) -> float | None:
    """The year 1 stands for never."""
    epoch = parse_time(text)
    return epoch if epoch and epoch > 0 else None


def log_text(stream: bytes) -> str:
    """Without a terminal, each write comes in a frame that names its stream."""
    parts, at = [], 0
    while stream[at : at + 4] in (b"\1\0\0\0", b"\2\0\0\0") and len(stream) >= at + _FRAME.size:
        begin = at + _FRAME.size
        at = begin + _FRAME.unpack_from(stream, at)[1]
        parts.append(stream[begin:at])
    return b"".join([*parts, stream[at:]]).decode("utf-8", "replace")
