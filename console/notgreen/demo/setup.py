"""An edit that the gateway never took, and a skill that lacks a key, beside healthy extensions."""

import json
from datetime import UTC, datetime

from notgreen.demo.stage import DAY, HOUR, Stage

_BOOTS = """CREATE TABLE IF NOT EXISTS gateway_boot_lifecycle (
    pid INTEGER, started_at_ms INTEGER, completed_at_ms INTEGER, outcome TEXT, reason TEXT)"""
_LOGGED = (
    (DAY - 20, "gateway", "http server listening (2 plugins: memory-core, weather-feed; 8.6s)"),
    (2 * HOUR, "gateway/reload", "config change detected; evaluating reload (tools.deny)"),
    (2 * HOUR - 1, "gateway/reload", "config reload disabled (gateway.reload.mode=off)"),
)


def plant(stage: Stage) -> None:
    log = stage.openclaw / "logs/openclaw.log"
    stage.openclaw_settings["gateway"]["reload"] = {"mode": "off"}
    stage.openclaw_settings |= {
        "logging": {"file": str(log)},
        "tools": {"deny": ["exec"]},
        "plugins": {"entries": {"weather-feed": {"enabled": True}}},
        "mcp": {"servers": {"calendar": {"command": "calendar-mcp", "enabled": False}}},
    }
    stage.write(log, "".join(_line(stage.now - ago, *logged) for ago, *logged in _LOGGED))
    with stage.database(stage.state_database, _BOOTS) as state:
        columns = "gateway_boot_lifecycle (pid, started_at_ms)"
        state.execute(f"INSERT INTO {columns} VALUES (4211, ?)", [stage.ms_ago(DAY)])
    needs = "required_environment_variables:\n  - name: CRM_API_KEY\n"
    for name, more in (("recipes", ""), ("crm-lookup", needs)):
        text = f"---\nname: {name}\ndescription: Helps with {name}.\n{more}---\n"
        stage.write(stage.hermes / f"skills/{name}/SKILL.md", text)
    stage.write(
        stage.hermes / ".skills_prompt_snapshot.json", {"skills": [{"skill_name": "recipes"}]}
    )


def _line(at: float, subsystem: str, message: str) -> str:
    about = {"name": json.dumps({"subsystem": subsystem}), "logLevelName": "INFO"}
    time = datetime.fromtimestamp(at, UTC).isoformat()
    return json.dumps({"time": time, "message": message, "_meta": about}) + "\n"
