"""A job and its history as OpenClaw stores them. Times are epoch milliseconds."""

import re
from collections.abc import Callable
from typing import Any, Literal

from msgspec import Struct, field

from notgreen.readings.jobs import Run, RunResult
from notgreen.systems.openclaw.install import Install

RESULTS: dict[str, RunResult] = {
    "ok": "ran",
    "error": "failed",
    "interrupted": "failed",
    "skipped": "skipped",
}


class Stored(Struct, kw_only=True, rename="camel"):
    pass


class Schedule(Stored):
    kind: str
    expr: str = ""
    tz: str | None = None
    stagger_ms: float | None = None
    every_ms: float = 0
    anchor_ms: float | None = None
    at: str = ""


class Payload(Stored):
    kind: str
    text: str = ""
    message: str = ""
    argv: list[str] = []
    model: str | None = None
    fallbacks: list[str] | None = None


class Delivery(Stored):
    mode: str = "announce"
    channel: str | None = None
    to: str | None = None


class State(Stored):
    next_run_at_ms: float | None = None
    queued_at_ms: float | None = None
    running_at_ms: float | None = None
    last_run_at_ms: float | None = None
    last_duration_ms: float | None = None
    last_run_status: Literal["ok", "error", "skipped"] | None = None
    last_status: Literal["ok", "error", "skipped"] | None = None
    last_error: str | None = None
    last_diagnostic_summary: str | None = None
    consecutive_errors: float | None = None
    consecutive_skipped: float | None = None
    schedule_error_count: float | None = None
    schedule_activated_at_ms: float | None = None
    startup_catchup_at_ms: float | None = None
    last_delivered: bool | None = None
    last_delivery_status: str | None = None
    last_delivery_error: str | None = None
    delivery_suppression_reason: str | None = None
    last_trigger_eval_at_ms: float | None = None
    auto_disabled: dict[str, Any] | None = None

    @property
    def status(self) -> str | None:
        return self.last_run_status or self.last_status


class Job(Stored, kw_only=True):
    id: str
    name: str = ""
    enabled: bool = True
    agent_id: str | None = None
    declaration_key: str | None = None
    created_at_ms: float | None = None
    updated_at_ms: float | None = None
    schedule: Schedule
    session_target: str = ""
    wake_mode: str = "now"
    payload: Payload
    delivery: Delivery | None = None
    trigger: dict[str, Any] | None = None
    pacing: dict[str, Any] | None = None
    state: State = field(default_factory=State)

    @property
    def label(self) -> str:
        return self.name or self.id

    @property
    def is_heartbeat(self) -> bool:
        declared = self.declaration_key or ""
        return self.payload.kind == "heartbeat" or declared.startswith("heartbeat-task:")

    @property
    def announces(self) -> bool:
        mode = self.delivery.mode if self.delivery else "announce"
        return self.payload.kind == "agentTurn" and mode in ("announce", "deliver")

    @property
    def is_built_in(self) -> bool:
        return bool(self.declaration_key) or self.payload.message.startswith("__openclaw_")


class Record(Struct):
    """One job, to be parsed when asked for, so that a bad one spoils no other."""

    id: str
    name: str
    agent: str
    parse: Callable[[], Job]
    set_aside_at: float | None = None

    @property
    def key(self) -> str:
        is_uuid = re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", self.id)
        return self.id[:8] if is_uuid else self.id

    def owner(self, install: Install) -> str:
        return self.agent or install.default_agent.id


class Leftover(Struct):
    """A place that holds jobs, and that the gateway does not read."""

    kind: Literal["file", "old folder", "database", "moved", "quarantine"]
    name: str
    where: str
    records: list[Record] = []
    error: str = ""


class Entry(Stored):
    """One line of run history."""

    status: str | None = None
    ts: float | None = None
    run_at_ms: float | None = None
    duration_ms: float | None = None
    error: str | None = None
    summary: str | None = None
    usage: dict[str, Any] | None = None
    delivery: dict[str, Any] | None = None

    @property
    def run(self) -> Run | None:
        result = RESULTS.get(self.status or "")
        return Run(result, seconds(self.run_at_ms or self.ts)) if result else None


class History(Struct, kw_only=True):
    origin: str
    runs: list[Run] = []
    """Finished attempts, oldest first."""
    recent: list[Entry] = []
    """The newest of them in full."""
    unpruned: bool = False
    from_birth: bool = False
    """It is of a kind that is kept for every job, and carried through migrations."""
    running_since: float | None = None
    runner: int | None = None
    """The pid that holds the run, or failing that the gateway's."""
    runner_holds_run: bool = False
    runner_stopped: bool = False
    """The gateway recorded its own stop after the run began."""


def seconds(milliseconds: object) -> float | None:
    return milliseconds / 1000 if isinstance(milliseconds, int | float) and milliseconds else None
