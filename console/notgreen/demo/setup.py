"""An edit that the gateway never took, and a skill that lacks a key, beside healthy extensions."""

import json
from datetime import UTC, datetime

from notgreen.demo.stage import HOUR, UPDATED_AGO, Stage

_LOG = "logs/openclaw.log"
_BOOTS = """CREATE TABLE IF NOT EXISTS gateway_boot_lifecycle (
    pid INTEGER, started_at_ms INTEGER, completed_at_ms INTEGER, outcome TEXT, reason TEXT)"""


def plant(stage: Stage) -> None:
    stage.openclaw_settings |= {
        "logging": {"file": str(stage.openclaw / _LOG)},
        "plugins": {"entries": {"weather-feed": {"enabled": True}}},
        "mcp": {"servers": {"calendar": {"command": "calendar-mcp", "enabled": False}}},
    }
    start_gateway(stage, UPDATED_AGO)
    _skill(stage, "recipes")
    offered = {"skills": [{"skill_name": "recipes"}]}
    stage.write(stage.hermes / ".skills_prompt_snapshot.json", offered)
    if not stage.everything:
        return
    stage.openclaw_settings["gateway"]["reload"] = {"mode": "off"}
    stage.openclaw_settings["tools"] = {"deny": ["exec"]}
    _log(
        stage, 2 * HOUR, "gateway/reload", "config change detected; evaluating reload (tools.deny)"
    )
    _log(stage, 2 * HOUR - 1, "gateway/reload", "config reload disabled (gateway.reload.mode=off)")
    _skill(stage, "crm-lookup", "required_environment_variables:\n  - name: CRM_API_KEY\n")


def start_gateway(stage: Stage, ago: float = 1.0) -> None:
    """Leaves the traces that a start leaves."""
    with stage.database(stage.state_database, _BOOTS) as state:
        columns = "gateway_boot_lifecycle (pid, started_at_ms)"
        state.execute(f"INSERT INTO {columns} VALUES (4211, ?)", [stage.ms_ago(ago)])
    listening = "http server listening (2 plugins: memory-core, weather-feed; 0.6s)"
    _log(stage, ago - 0.6, "gateway", listening)


def _skill(stage: Stage, name: str, more: str = "") -> None:
    text = f"---\nname: {name}\ndescription: Helps with {name}.\n{more}---\n"
    stage.write(stage.hermes / f"skills/{name}/SKILL.md", text)


def _log(stage: Stage, ago: float, subsystem: str, message: str) -> None:
    about = {"name": json.dumps({"subsystem": subsystem}), "logLevelName": "INFO"}
    time = datetime.fromtimestamp(stage.now - ago, UTC).isoformat()
    path = stage.openclaw / _LOG
    earlier = path.read_text("utf-8") if path.exists() else ""
    stage.write(
        path, earlier + json.dumps({"time": time, "message": message, "_meta": about}) + "\n"
    )
