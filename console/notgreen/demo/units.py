"""A service that ran out of memory, two that lost their files, and a loop that reads `active`."""

from functools import partial
from typing import Any

from notgreen.demo import setup
from notgreen.demo.stage import DAY, HOME, HOUR, UPDATED_AGO, Stage
from notgreen.demo.stand_ins import StandInFix, Step, give_order, orders
from notgreen.readings.base import Reading
from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope
from notgreen.readings.units import Container, Daemon, JournalExcerpt, MissingPath, Service
from notgreen.readings.usage import Usage
from notgreen.text.wording import local_time

KILLED_AGO = 5.3 * HOUR
_RESTARTS = 38_590
_APPETITES = {
    "llama-server": (38.0, 7_420),
    "openclaw-gateway": (2.4, 612),
    "hermes-gateway": (0.6, 238),
    "voice-notes": (4.1, 905),
    "matrix-bridge": (11.0, 54),
    "qdrant": (0.8, 431),
    "memory-api": (0.2, 97),
    "postgresql@15-main": (0.3, 164),
    "ssh": (0.0, 6),
    "cron": (0.0, 2),
}
"""Per cent of a core, and megabytes."""
_CHATTER = {
    "openclaw-gateway": (
        "[gateway] http server listening on 127.0.0.1:18789",
        "[telegram] starting provider",
        "[matrix] sync complete",
        "[heartbeat] started",
    ),
    "hermes-gateway": ("Connecting to irc...", "irc connected", "Cron ticker started"),
    "llama-server": ("main: model loaded", "main: server is listening on 127.0.0.1:8080"),
    "voice-notes": ("Loaded the speech model.", "Listening on 127.0.0.1:9000"),
}


def plant(stage: Stage) -> None:
    reading = call(read, stage.now, stage.everything)
    stage.scripted.append(Probe(name="systemd/demo", panes=("units",), read=reading))


def gateway_unit(system: str) -> str:
    return f"{system}-gateway.service"


def read(scope: Scope, now: float, everything: bool) -> Outcome:
    box = _Box(now, orders(scope))
    readings = [*box.killed(), *box.steady(), *box.gateways()]
    if everything:
        readings += [*box.ghosts(), *box.looper()]
    return Outcome(readings=readings, examined=len({each.id for each in readings}))


def log_lines(scope: Scope, lines: list[str]) -> list[str]:
    return lines


class RestartUnit(StandInFix):
    program, summary = "systemd", "It is running again."

    def steps(self) -> list[Step]:
        restart = partial(give_order, self.scope, self.subject, "restart")
        steps: list[Step] = [(f"systemctl --{self.owner} restart {self.subject}", restart)]
        if self.subject == gateway_unit("openclaw"):
            steps.append(("Wait until it answers", partial(setup.start_gateway, self.stage)))
        return steps


class RestartGateway(RestartUnit):
    program, summary = "the gateway", "The gateway has restarted, and answers."

    def __init__(self, scope: Scope, system: str, owner: str, subject: str) -> None:
        super().__init__(scope, "systemd", "user", gateway_unit(system))


class RestartContainer(StandInFix):
    program, summary = "Docker", "It is running again."

    def steps(self) -> list[Step]:
        restart = partial(give_order, self.scope, self.subject, "restart")
        return [(f"docker restart {self.subject}", restart)]


class DisableUnit(StandInFix):
    program, summary = "systemd", "It is stopped, and will not start again."

    def steps(self) -> list[Step]:
        disable = partial(give_order, self.scope, self.subject, "disable")
        return [(f"systemctl --{self.owner} disable --now {self.subject}", disable)]


class _Box:
    """The stand-in for systemd and Docker: their units, after the orders that they were given."""

    def __init__(self, now: float, given: dict[str, str]) -> None:
        self.now, self.given = now, given

    def killed(self) -> list[Reading]:
        name, runs = "voice-notes", f"/usr/bin/python3 {HOME}/voice-notes/server.py"
        if self.given.get(f"{name}.service") == "restart":
            return [self._running(name, runs, 0)]
        service = _service(
            name,
            runs,
            phase="failed",
            says="failed",
            started_at=self.now - 4 * DAY,
            ran_for=4 * DAY - KILLED_AGO,
            clean_exit=False,
            exit="killed for lack of memory",
        )
        said = ("Transcribing 48 minutes of audio.", "Failed with result 'oom-kill'.")
        return self._broken(service, "", [_line(self.now - KILLED_AGO, each) for each in said])

    def ghosts(self) -> list[Reading]:
        script, folder = f"{HOME}/.openclaw/schema-fixer.js", f"{HOME}/memory-stack"
        looping: dict[str, Any] = {
            "phase": "waiting",
            "says": "activating",
            "restarts": _RESTARTS,
            "started_at": self.now - 2,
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
            *self._looping(fixer, f"Error: Cannot find module '{script}'", period=5),
            *self._looping(api, "Failed at step CHDIR: No such file or directory", period=5),
        ]

    def looper(self) -> list[Reading]:
        bridge = _service(
            "matrix-bridge",
            f"/usr/bin/python3 {HOME}/bridge/main.py",
            restarts=1_204,
            started_at=self.now - 3,
            usage=self._usage("matrix-bridge", self.now - 3),
            delay=0.1,
            clean_exit=False,
        )
        return self._looping(bridge, "LoginError: the access token has expired", period=12)

    def steady(self) -> list[Reading]:
        stock = {"ssh": "sshd -D", "cron": "cron -f", "postgresql@15-main": "postgres"}
        images = {"qdrant": "qdrant/qdrant:v1.15", "memory-api": "memory-stack:2"}
        return [
            self._running("llama-server", "/usr/bin/llama-server", 6.2 * DAY),
            *(self._running(name, runs, 23 * DAY, "system") for name, runs in stock.items()),
            *(
                Container(
                    system="docker",
                    owner="",
                    subject=name,
                    phase="up",
                    says="running",
                    image=image,
                    started_at=(started := self._started(name, 9.2 * DAY)),
                    usage=self._usage(name, started),
                )
                for name, image in images.items()
            ),
        ]

    def gateways(self) -> list[Reading]:
        units = {
            "openclaw": self._running("openclaw-gateway", "openclaw gateway", UPDATED_AGO),
            "hermes": self._running("hermes-gateway", "hermes gateway run", 3.4 * DAY),
        }
        daemons = [
            Daemon(
                system=system,
                owner=owner,
                subject=f"{system} gateway",
                key="gateway",
                answer="answers",
                says="running",
                seen=seen,
                pid=pid + 9000 * (gateway_unit(system) in self.given),
                unit=gateway_unit(system),
                usage=units[system].usage,
            )
            for system, owner, pid, seen in (
                ("openclaw", "", 4211, "it answers on port 18789"),
                ("hermes", "default", 1877, "its heartbeat is fresh"),
            )
        ]
        return [*units.values(), *daemons]

    def _usage(self, name: str, started: float) -> Usage:
        percent, megabytes = _APPETITES[name]
        return Usage(
            started_at=started,
            at=self.now,
            cpu_seconds=(self.now - started) * percent / 100,
            cpu_percent=percent,
            memory_bytes=megabytes * 10**6,
        )

    def _started(self, name: str, up_for: float) -> float:
        return self.now - (1 if name in self.given else up_for)

    def _running(self, name: str, runs: str, up_for: float, owner: str = "user") -> Service:
        started = self._started(f"{name}.service", up_for)
        service = _service(name, runs, owner=owner, started_at=started)
        service.usage = self._usage(name, started)
        said = (f"Started {name}.service.", *_CHATTER.get(name, ()))
        service.logs = call(log_lines, [_line(started, each) for each in said])
        return service

    def _looping(self, service: Service, cause: str, period: float) -> list[Reading]:
        """A restart does not take its cause away, so it has no effect."""
        last = service.started_at or self.now
        restarts = [(last - ago * period, float(service.restarts - ago)) for ago in (2, 1, 0)]
        lines = [
            _line(at, message)
            for at, count in restarts
            for message in (cause, f"Scheduled restart job, restart counter is at {count:.0f}.")
        ]
        return self._broken(service, cause, lines, restarts=restarts)

    def _broken(self, service: Service, cause: str, lines: list[str], **more: Any) -> list[Reading]:
        if self.given.get(service.subject) == "disable":
            name = service.subject.removesuffix(".service")
            return [_service(name, service.runs, phase="stopped", says="inactive")]
        service.logs = call(log_lines, lines)
        names: dict[str, Any] = {
            "system": service.system,
            "owner": service.owner,
            "subject": service.subject,
        }
        return [service, JournalExcerpt(lines=lines, cause=cause, crashed=True, **names | more)]


def _service(name: str, runs: str, **fields: Any) -> Service:
    fields = {"owner": "user", "phase": "up", "says": "active (running)"} | fields
    folder = f"{HOME}/.config/systemd/user" if fields["owner"] == "user" else "/lib/systemd/system"
    unit = f"{name}.service"
    return Service(
        system="systemd", subject=unit, runs=runs, unit_file=f"{folder}/{unit}", **fields
    )


def _line(at: float, message: str) -> str:
    return f"{local_time(at)}:{int(at) % 60:02} {message}"
