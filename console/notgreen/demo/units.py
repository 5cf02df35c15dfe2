"""Two ghosts that `--failed` never listed, and a loop that reads `active`, beside steady units."""

from typing import Any

from notgreen.demo.stage import DAY, HOUR, Stage
from notgreen.model.fixes import Fix, Options, Preview, Refused, Result, Work
from notgreen.readings.base import Reading
from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope
from notgreen.readings.units import Container, Daemon, JournalExcerpt, MissingPath, Service
from notgreen.text.wording import local_time

_HOME = "/home/demo"
_RESTARTS = 38_590


def plant(stage: Stage) -> None:
    stage.scripted.append(Probe(name="systemd/demo", panes=("units",), read=call(read, stage.now)))


def read(scope: Scope, now: float) -> Outcome:
    readings = [*_ghosts(now), *_looper(now), *_steady(now), *_gateways()]
    return Outcome(readings=readings, examined=len({each.id for each in readings}))


def log_lines(scope: Scope, lines: list[str]) -> list[str]:
    return lines


class ScriptedFix(Fix):
    """Shows what the real fix would do."""

    def __init__(self, scope: Scope, unit: str, verbs: list[str]) -> None:
        self.unit = unit
        self.steps = [f"systemctl --user {verb} {unit}" for verb in verbs]

    def preview(self, options: Options) -> Preview:
        return Preview(target=f"{self.unit} (user unit)", steps=self.steps, lock=self.unit)

    def run(self, options: Options, work: Work) -> Result:
        raise Refused("the demo's units are scripted: there is no systemd behind them")


def _ghosts(now: float) -> list[Reading]:
    script, folder = f"{_HOME}/.openclaw/schema-fixer.js", f"{_HOME}/memory-stack"
    looping: dict[str, Any] = {
        "phase": "waiting",
        "says": "activating",
        "restarts": _RESTARTS,
        "started_at": now - 2,
        "ran_for": 0.04,
        "delay": 5.0,
        "clean_exit": False,
    }
    fixer = _service(
        "schema-fixer",
        f"/usr/bin/node {script}",
        missing=MissingPath(script, "script"),
        exit="exit status 1",
        cpu_seconds=0.04,
        **looping,
    )
    api = _service(
        "fastapi-memory",
        "/usr/bin/uvicorn api:app --port 8000",
        missing=MissingPath(folder, "working directory"),
        exit="exit status 200",
        **looping,
    )
    return [
        *_with_journal(fixer, f"Error: Cannot find module '{script}'", now - 2, period=5),
        *_with_journal(api, "Failed at step CHDIR: No such file or directory", now - 2, period=5),
    ]


def _looper(now: float) -> list[Reading]:
    bridge = _service(
        "matrix-bridge",
        f"/usr/bin/python3 {_HOME}/bridge/main.py",
        restarts=1_204,
        started_at=now - 3,
        delay=0.1,
        clean_exit=False,
    )
    return _with_journal(bridge, "LoginError: the access token has expired", now - 3, period=12)


def _steady(now: float) -> list[Reading]:
    server = _service("llama-server", "/usr/bin/llama-server", restarts=2, started_at=now - 6 * DAY)
    stock = [_service(name, "", owner="system") for name in ("ssh", "cron", "postgresql@15-main")]
    containers = [
        Container(
            system="docker",
            owner="",
            subject=name,
            phase="up",
            says="running",
            image=image,
            started_at=now - 9 * DAY - 4 * HOUR,
        )
        for name, image in (("qdrant", "qdrant/qdrant:v1.15"), ("memory-api", "memory-stack:2"))
    ]
    return [server, _service("openclaw-gateway", "openclaw gateway"), *stock, *containers]


def _gateways() -> list[Reading]:
    return [
        Daemon(
            system=system,
            owner=owner,
            subject=f"{system} gateway",
            key="gateway",
            answer="answers",
            says="running",
            seen=seen,
        )
        for system, owner, seen in (
            ("openclaw", "", "answers on port 18789"),
            ("hermes", "default", "its heartbeat is fresh"),
        )
    ]


def _service(name: str, runs: str, **fields: Any) -> Service:
    fields = {"owner": "user", "phase": "up", "says": "active (running)"} | fields
    return Service(
        system="systemd",
        subject=f"{name}.service",
        runs=runs,
        unit_file=f"{_HOME}/.config/systemd/user/{name}.service" if runs else "",
        **fields,
    )


def _with_journal(service: Service, cause: str, last: float, period: float) -> list[Reading]:
    restarts = [(last - ago * period, float(service.restarts - ago)) for ago in (2, 1, 0)]
    lines = [
        f"{local_time(at)}:{int(at) % 60:02} {message}"
        for at, count in restarts
        for message in (cause, f"Scheduled restart job, restart counter is at {count:.0f}.")
    ]
    service.logs = call(log_lines, lines)
    service.offers = {
        "restart": call(ScriptedFix, service.subject, ["restart"]),
        "disable": call(ScriptedFix, service.subject, ["stop", "disable"]),
    }
    excerpt = JournalExcerpt(
        system=service.system,
        owner=service.owner,
        subject=service.subject,
        lines=lines,
        cause=cause,
        restarts=restarts,
        crashed=True,
    )
    return [service, excerpt]
