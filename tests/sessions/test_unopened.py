"""`not-stored`, on the lines that the real programs logged over a damaged database."""

import json
import time
from datetime import UTC, datetime

import pytest

NOW = time.time()
AS_OF = ("--only", "sessions", "--now", datetime.fromtimestamp(NOW, UTC).isoformat())
ERROR = "file is not a database (code=ERR_SQLITE_ERROR, errcode=26)"
HINT = 'Sessions remain unavailable. Stop the Gateway, run "openclaw doctor --fix" to inspect'
UP = "INFO", "gateway", "http server listening (1 plugin: memory-core; 15.5s)"
FATAL = "ERROR", "", f"Gateway failed to start: {ERROR}\n{HINT}"
DEGRADED = "WARN", "state-migrations", f"Startup migration warnings.\n- {ERROR}\\n{HINT}"
WRITE = (
    "WARN",
    "session-sqlite",
    "SQLite session write failed "
    + json.dumps({"agentId": "ops", "error": f"{ERROR}\n{HINT}"}, separators=(",", ":")),
)
PENDING = "WARN", "plugins", "Agent ops is starting.\nSessions remain unavailable until it is done."
REPEATED_BY_THE_CLI = "ERROR", "", f"{ERROR}\n{HINT}"

COMPLAINT = "WARNING gateway.run: SQLite session store not available: file is not a database"
START = "INFO gateway.run: Starting Hermes Gateway..."
QUOTED = "INFO gateway.run: inbound message: msg='SQLite session store not available: why?'"
IN_A_TERMINAL = "WARNING cli: SQLite session store not available — not indexed: disk I/O error"


def alarms(checked):
    return [row for row in checked.rows() if row["state"] == "not-stored"]


def openclaw(home, lines):
    def line(at, level, subsystem, message):
        name = json.dumps({"subsystem": subsystem}) if subsystem else "openclaw"
        when = datetime.fromtimestamp(at, UTC).isoformat()
        meta = {"name": name, "logLevelName": level}
        return json.dumps({"time": when, "message": message, "_meta": meta}) + "\n"

    log = home.write("claw.log", "".join(line(NOW - 99 + n, *each) for n, each in enumerate(lines)))
    config = {"meta": {"lastTouchedVersion": "2026.9.6"}, "logging": {"file": str(log)}}
    home.write(".openclaw/openclaw.json", config | {"agents": {"entries": {"main": {}, "ops": {}}}})


def hermes(home, name, lines, ago=99):
    home.write(".hermes/config.yaml", "model: m1")
    stamp = f"{datetime.fromtimestamp(NOW - ago).astimezone():%F %T},000"
    home.write(f".hermes/logs/{name}.log", "".join(f"{stamp} {line}\n" for line in lines))


@pytest.mark.parametrize(
    ("lines", "consequence"),
    [
        ([UP, FATAL], "its gateway does not start"),
        ([DEGRADED, UP], "an agent cannot answer"),
        ([DEGRADED, UP, WRITE, UP], None),
        ([FATAL, UP, REPEATED_BY_THE_CLI, PENDING], None),
    ],
)
def test_openclaws_complaint_stands_until_a_start_without_one(home, lines, consequence):
    openclaw(home, lines)
    found = [
        (row["really"].rpartition(", so ")[2], row["facts"]["error"])
        for row in alarms(home.check(*AS_OF))
    ]
    assert found == ([(f"{consequence}.", ERROR)] if consequence else [])


def test_it_is_the_one_alarm_for_a_database_that_we_cannot_read_either(home):
    openclaw(home, [DEGRADED, UP, WRITE])
    home.write(".openclaw/agents/ops/agent/openclaw-agent.sqlite", "not a database " * 20)
    checked = home.check(*AS_OF)
    (alarm,) = alarms(checked)
    assert (alarm["verdict"], alarm["facts"]["agents"]) == ("fail", ["ops"])
    assert [row["cause"] for row in checked.rows() if row is not alarm] == [alarm["id"]]


@pytest.mark.parametrize(
    ("lines", "fires"),
    [([START, COMPLAINT, START], True), ([COMPLAINT, START, START, QUOTED], False)],
)
def test_hermess_gateway_is_believed_until_it_starts_without_complaining(home, lines, fires):
    hermes(home, "gateway", lines)
    errors = [row["facts"]["error"] for row in alarms(home.check(*AS_OF))]
    assert errors == ["file is not a database"] * fires


@pytest.mark.parametrize(("ago", "fires"), [(99, True), (90_000, False)])
def test_a_complaint_from_hermess_terminal_fades(home, ago, fires):
    hermes(home, "errors", [IN_A_TERMINAL], ago)
    assert len(alarms(home.check(*AS_OF))) == fires
