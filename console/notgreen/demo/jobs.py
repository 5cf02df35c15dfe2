"""Jobs that were skipped for months, failed or told nobody, beside jobs that do their work."""

import json
import uuid
from datetime import UTC, datetime
from typing import Any

from notgreen.demo.stage import DAY, HOUR, MODEL, OLD_MODEL, Stage
from notgreen.demo.stand_ins import StandInFix, Step
from notgreen.toolkit.jobs import schedules

_OPENCLAW = """
CREATE TABLE IF NOT EXISTS cron_jobs (
    store_key TEXT NOT NULL, job_id TEXT NOT NULL, declaration_key TEXT, name TEXT NOT NULL,
    enabled INTEGER NOT NULL, agent_id TEXT, payload_kind TEXT NOT NULL, job_json TEXT NOT NULL,
    state_json TEXT NOT NULL, updated_at INTEGER NOT NULL, PRIMARY KEY (store_key, job_id));
CREATE TABLE IF NOT EXISTS cron_run_receipts (
    receipt_id TEXT PRIMARY KEY, store_key TEXT NOT NULL, job_id TEXT NOT NULL,
    status TEXT NOT NULL, owner_pid INTEGER NOT NULL, started_at_ms INTEGER NOT NULL,
    finished_at_ms INTEGER, error_text TEXT)"""
_HERMES = """
CREATE TABLE IF NOT EXISTS executions (
    id TEXT PRIMARY KEY, job_id TEXT NOT NULL, source TEXT NOT NULL, pid INTEGER NOT NULL,
    status TEXT NOT NULL, claimed_at TEXT NOT NULL, finished_at TEXT, error TEXT)"""
_WRONG_PAYLOAD = 'main job requires payload.kind="systemEvent"'
_TWO_CHANNELS = "Channel is required when multiple channels are configured: matrix, telegram"
_BAD_SCHEMA = "400 JSON schema conversion failed: Pattern must start with '^' and end with '$'"
_PID = 4121


def plant(stage: Stage) -> None:
    never, well = ["skipped"] * 41, ["ok"] * 20
    _openclaw(stage, "jira-sync", "main", 9, never, _WRONG_PAYLOAD, sessionTarget="main")
    _openclaw(stage, "morning-brief", "main", 7, well)
    _openclaw(stage, "paper-digest", "research", 5, ["ok", "ok", "error", *well])
    _openclaw(stage, "old-newsletter", "main", 8, [], enabled=False)
    jobs = [_hermes(stage, "nightly-journal", 3)]
    if stage.everything:
        _plant_more_faults(stage, well)
        jobs.append(_hermes(stage, "daily-review", 16, model_snapshot=OLD_MODEL))
    stage.write(stage.hermes / "cron/jobs.json", {"jobs": jobs, "updated_at": _iso(stage.now)})


def _plant_more_faults(stage: Stage, well: list[str]) -> None:
    _openclaw(stage, "schema-report", "ops", 6, [*well, *["error"] * 4], _BAD_SCHEMA)
    _openclaw(
        stage,
        *("evening-summary", "main", 20, well),
        state={"lastDeliveryStatus": "not-delivered", "lastDeliveryError": _TWO_CHANNELS},
        delivery={"mode": "announce", "channel": "last", "bestEffort": True},
    )
    _openclaw(
        stage,
        *("dashboard-sync", "ops", 12, well),
        state={"lastDiagnosticSummary": "Sync complete (placeholder)"},
        payload={"kind": "command", "argv": ["node", "scripts/sync-dashboard.js"]},
    )


class Repair(StandInFix):
    program, summary = "OpenClaw's scheduler", "It has a session of its own now, and has run."

    def steps(self) -> list[Step]:
        edit = f"openclaw cron edit {_id(self.subject)} --session isolated"
        return [(edit, self._move), ("Run it once", self._run)]

    def _move(self) -> None:
        self._change("job_json", {"sessionTarget": "isolated"})

    def _run(self) -> None:
        at, job_id = self.stage.ms_ago(1), str(_id(self.subject))
        with self.stage.database(self.stage.state_database) as store:
            store.execute(
                "REPLACE INTO cron_run_receipts"
                " SELECT job_id, store_key, job_id, 'ok', ?, ?, ?, NULL"
                " FROM cron_jobs WHERE job_id = ?",
                (_PID, at, at + 900, job_id),
            )
        self._change("state_json", {"lastRunAtMs": at, "lastRunStatus": "ok", "lastError": None})

    def _change(self, column: str, fields: dict[str, Any]) -> None:
        with self.stage.database(self.stage.state_database) as store:
            store.execute(
                f"UPDATE cron_jobs SET {column} = json_patch({column}, ?) WHERE name = ?",
                (json.dumps(fields), self.subject),
            )


def _turns(stage: Stage, hour: int, past: int) -> tuple[list[float], float]:
    """The latest turns of a daily job, oldest first, and its next."""
    upcoming = schedules.due_after(f"0 {hour} * * *", stage.now, UTC) or stage.now
    return [upcoming - ago * DAY for ago in range(past, 0, -1)], upcoming


def _id(name: str) -> uuid.UUID:
    return uuid.uuid5(uuid.NAMESPACE_OID, name)


def _openclaw(
    stage: Stage,
    name: str,
    agent: str,
    hour: int,
    results: list[str],
    error: str | None = None,
    state: dict[str, Any] | None = None,
    **fields: Any,
) -> None:
    turns, upcoming = _turns(stage, hour, len(results))
    created, job_id = int((min(turns, default=stage.now) - HOUR) * 1000), str(_id(name))
    job: dict[str, Any] = {
        "id": job_id,
        "name": name,
        "agentId": agent,
        "enabled": True,
        "createdAtMs": created,
        "schedule": {"kind": "cron", "expr": f"0 {hour} * * *", "tz": "UTC"},
        "sessionTarget": "isolated",
        "wakeMode": "now",
        "payload": {"kind": "agentTurn", "message": f"Run the {name} routine."},
        "delivery": {"mode": "none"},
    } | fields
    last = results and {
        "nextRunAtMs": int(upcoming * 1000),
        "lastRunAtMs": int(turns[-1] * 1000),
        "lastRunStatus": results[-1],
        "lastError": error,
        **(state or {}),
    }
    key = str(stage.openclaw / "cron/jobs.json")
    columns = (key, job_id, None, name, job["enabled"], agent, job["payload"]["kind"])
    with stage.database(stage.state_database, _OPENCLAW) as store:
        store.execute(
            "INSERT INTO cron_jobs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (*columns, json.dumps(job), json.dumps(last or {}), created),
        )
        for at, result in zip((int(turn * 1000) for turn in turns), results, strict=True):
            text = None if result == "ok" else error
            store.execute(
                "INSERT INTO cron_run_receipts VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (str(_id(f"{name}{at}")), key, job_id, result, _PID, at, at + 900, text),
            )


def _hermes(stage: Stage, name: str, hour: int, **fields: Any) -> dict[str, Any]:
    turns, upcoming = _turns(stage, hour, 12)
    job_id = _id(name).hex[:12]
    with stage.database(stage.hermes / "cron/executions.db", _HERMES) as ledger:
        ledger.executemany(
            "INSERT INTO executions VALUES (?, ?, 'builtin', ?, 'completed', ?, ?, NULL)",
            [(_id(f"{name}{at}").hex, job_id, _PID, _iso(at), _iso(at)) for at in turns],
        )
    return {
        "id": job_id,
        "name": name,
        "prompt": f"Run the {name} routine.",
        "model_snapshot": MODEL,
        "provider_snapshot": "custom",
        "schedule": {"kind": "cron", "expr": f"0 {hour} * * *"},
        "repeat": {"times": None, "completed": len(turns)},
        "enabled": True,
        "state": "scheduled",
        "next_run_at": _iso(upcoming),
        "last_run_at": _iso(turns[-1]),
        "last_status": "ok",
        "deliver": "local",
    } | fields


def _iso(epoch: float) -> str:
    return datetime.fromtimestamp(epoch, UTC).isoformat()
