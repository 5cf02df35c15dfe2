"""The rule for an agent's gateway or worker."""

from notgreen.model.belonging import RUN_BY
from notgreen.model.evidence import Evidence
from notgreen.model.findings import Finding
from notgreen.readings.units import Daemon, Service
from notgreen.rules.base import Trouble
from notgreen.rules.units.usage import usage_facts

Judged = tuple[Service, Finding]


def judge_daemon(daemon: Daemon, services: list[Judged], containers: list[Finding]) -> Finding:
    runner = _runner(daemon, services, containers)
    shown = _trouble(daemon, runner)
    finding = daemon.finding(
        shown.state,
        says=daemon.says,
        really=shown.really,
        facts={"restarts": None, "restarts_per_hour": None, "missing_path": None}
        | {"pid": daemon.pid, "unit": daemon.unit or None, RUN_BY: runner and runner.id}
        | usage_facts(daemon.usage),
        fixes=shown.fixes,
        cause=shown.cause,
        evidence=Evidence(
            says_from=daemon.says_from,
            really_from=daemon.really_from,
            remedy=shown.remedy,
            snippet=shown.snippet,
            command=daemon.command,
        ),
    )
    finding.has_logs |= bool(runner and runner.has_logs)
    return finding


def _runner(daemon: Daemon, services: list[Judged], containers: list[Finding]) -> Finding | None:
    """The row of the unit or container that runs it; of several, one that has failed."""
    rows = [row for row in containers if row.subject == daemon.container]
    rows += [row for service, row in services if service.subject == daemon.unit]
    if not rows and daemon.program:
        words = daemon.program.split()
        rows = [
            row
            for service, row in services
            if row.verdict == "fail" and all(word in service.runs for word in words)
        ]
    return min(rows, key=lambda row: (row.verdict != "fail", row.state == "stopped"), default=None)


def _trouble(daemon: Daemon, runner: Finding | None) -> Trouble:
    if daemon.answer == "answers":
        return Trouble("running", daemon.seen, fixes=("restart",))
    if daemon.answer == "out-of-sight":
        remedy = "Its pids and ports may be another machine's, so they prove nothing from here."
        return Trouble("unwatched", daemon.seen, remedy)
    if runner and runner.verdict == "fail":
        really = f"{daemon.seen}: {runner.subject} is in trouble ({runner.state})"
        remedy = f"Mend {runner.subject}, which runs it."
        return Trouble("down", really, remedy, fixes=("restart",), cause=runner.id)
    if daemon.starting:
        return Trouble("starting", "its process has only just started", "Give it a moment.")
    if why := _why_it_should_be_up(daemon, runner):
        remedy = (
            "Restart it." if daemon.pid else "Start it. If it is off for good, [[ignore]] this."
        )
        really = f"{daemon.seen}; {why}"
        return Trouble("down", really, remedy, daemon.start_command, fixes=("restart",))
    idle = "starts on demand" if daemon.on_demand else "nothing needs it"
    return Trouble("stopped", f"not running; {idle}", "", daemon.start_command, fixes=("restart",))


def _why_it_should_be_up(daemon: Daemon, runner: Finding | None) -> str:
    if daemon.pid:
        return f"pid {daemon.pid} is alive"
    if daemon.crashed:
        return "it did not stop cleanly"
    if runner and runner.state != "stopped":
        return f"{runner.subject} is active"
    return f"needed for {daemon.needed_for}" if daemon.needed_for else ""
