"""Does OpenClaw's gateway answer, and should it?"""

from contextlib import suppress

import psutil

from notgreen.access import http, tracking
from notgreen.access.processes import alive, listeners
from notgreen.access.shapes import dig
from notgreen.model.errors import Unreadable
from notgreen.model.platform import on_mac
from notgreen.readings.launch import Launch
from notgreen.readings.scope import Scope
from notgreen.readings.units import Answer, Daemon
from notgreen.systems.openclaw.install import SYSTEM, Install
from notgreen.systems.openclaw.jobs.store import stored_jobs
from notgreen.systems.openclaw.program import serves, shown
from notgreen.systems.openclaw.units.record import STOPPED, bad_starts, last_start
from notgreen.text.wording import count, one_line
from notgreen.toolkit.units.daemons import is_loading, is_starting
from notgreen.toolkit.units.gateways import container_behind

_STARTING = "it is still starting"
_UNTRUSTED = "the certificate"


def look_at_gateway(scope: Scope, install: Install) -> Daemon:
    start = last_start(install)
    process = None if scope.enclosure else start.process(install)
    if scope.gateway_url and not install.profile:
        answer, seen = _ask(scope, install, install.gateway_url, f"at {install.gateway_url}")
    elif scope.enclosure:
        answer = "out-of-sight"
        seen = f"it cannot be asked, because its container keeps port {install.port} to itself"
    elif scope.command_prefix:
        answer, seen = "out-of-sight", "it cannot be asked, because its [[home]] has no gateway_url"
    else:
        answer, seen, process = _on_this_box(scope, install, process)
    unit, command = usual_unit(scope, install)
    launch = _launch(scope, install)
    curl = "curl -k -m 5" if install.certificate else "curl -m 5"
    daemon = Daemon(
        system=SYSTEM,
        owner="",
        subject=f"{SYSTEM} gateway",
        key="gateway",
        answer=answer,
        seen=seen,
        untrusted=seen.startswith(_UNTRUSTED),
        says=start.outcome.replace("clean_stop", "stopped").replace("_", " ") or "no record",
        crashed=start.outcome in ("running", "startup_failed"),
        start_failed=start.outcome == "startup_failed",
        complaint=_without_advice(start.reason) if start.outcome == "startup_failed" else "",
        stopped_at=start.ended_at if start.outcome in STOPPED else None,
        pid=process.pid if process else None,
        starting=is_starting(scope, process) if process else seen.startswith(_STARTING),
        unit=unit,
        program=command,
        launch=launch,
        container=container_behind(scope.command_prefix),
        says_from=start.origin,
        really_from=install.gateway_url and f"GET {install.gateway_url}/healthz",
        start_command=shown(install, "gateway", "run"),
        command=install.gateway_url and f"{curl} {install.gateway_url}/healthz",
    )
    if answer == "silent" or scope.enclosure:  # whose state may overrule the answer
        daemon.needed_for = _needed_for(scope, install)
        daemon.starting |= not process and is_loading(scope, launch)
        daemon.bad_starts = bad_starts(install)
    return daemon


def _launch(scope: Scope, install: Install) -> Launch:
    return Launch(
        program=SYSTEM,
        folder=str(install.state_dir),
        folder_variable="OPENCLAW_STATE_DIR",
        profile=install.profile,
        home=str(scope.home) if usual_unit(scope, install)[0] else "",
    )


def _without_advice(reason: str) -> str:
    return one_line(reason.partition('\nRun "')[0])


def _on_this_box(
    scope: Scope, install: Install, process: psutil.Process | None
) -> tuple[Answer, str, psutil.Process | None]:
    port = port_held(process, install.port) if process else install.port
    host, holder = _listening(process, port) if process else (None, None)
    if host is None:
        host, holder = _listening(None, port)
    if holder and not process:
        proof = serves(holder, install.state_dir)
        if proof is False:
            elsewhere = f"the gateway on port {port} serves another folder"
            return "out-of-sight" if scope.foreign else "silent", elsewhere, None
        process = holder if proof else None
    if host is None:
        answer: Answer = "silent"
        seen = f"nothing listens on port {port}"
    else:
        scheme = "https" if install.certificate else "http"
        answer, seen = _ask(scope, install, f"{scheme}://{host}:{port}", f"on port {port}")
    is_elsewhere = scope.foreign and scope.original_home != scope.home and not process
    if answer == "silent" and is_elsewhere:
        answer, seen = "out-of-sight", "no gateway on this box serves this home"
    return answer, seen, process


def port_held(process: psutil.Process, expected: int) -> int:
    """`gateway run --port` overrides the config. Its helpers' ports lie just above its own."""
    with suppress(psutil.Error):
        sockets = process.net_connections("tcp")
        ports = {each.laddr[1] for each in sockets if each.status == psutil.CONN_LISTEN}
        if ports and expected not in ports:
            return min(ports)
    return expected


def _listening(
    process: psutil.Process | None, port: int
) -> tuple[str | None, psutil.Process | None]:
    """The address that is bound, which need not be loopback, and the process that holds it."""
    bound = listeners(port, process)
    if not bound:  # a Mac hides other users' sockets, so there the port has to be tried
        return "127.0.0.1" if on_mac() and not process else None, None
    address, pid = bound[0]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    return f"[{host}]" if ":" in host else host, alive(pid)


def _ask(scope: Scope, install: Install, url: str, where: str) -> tuple[Answer, str]:
    """The body decides: an unknown path gets 200 and a web page."""
    timeout = scope.config.units.gateway_timeout
    try:
        health = http.request(f"{url}/healthz", timeout=timeout, certificate=install.certificate)
    except http.NoAnswer as error:
        if error.untrusted:
            expected = install.certificate or "one that this box trusts"
            return "out-of-sight", f"{_UNTRUSTED} {where} is not {expected}"
        return "silent", f"{'nothing listens' if error.refused else 'it does not answer'} {where}"
    if health.status != 200 or dig(_json(health), "ok") is not True:
        return "silent", f"what answers {where} is not a healthy gateway (HTTP {health.status})"
    # Health is "live" from the first moment. Older releases lack this second path.
    with suppress(http.NoAnswer):
        startup = http.request(
            f"{url}/startupz", timeout=timeout / 2, certificate=install.certificate
        )
        if dig(_json(startup), "status") == "starting":
            return "silent", f"{_STARTING} {where}"
    return "answers", f"it answers {where}"


def _json(reply: http.Reply) -> object:
    with suppress(Unreadable):
        return reply.json()
    return None


def _needed_for(scope: Scope, install: Install) -> str:
    with suppress(Unreadable), tracking.unwatched():
        jobs = sum(job.enabled for job in stored_jobs(scope, install))
        if jobs and dig(install.settings, "cron", "enabled") is not False:
            return count(jobs, "enabled job")
    channels = dig(install.settings, "channels")
    chats = [
        name
        for name, channel in (channels.items() if isinstance(channels, dict) else ())
        if name not in ("defaults", "modelByChannel") and dig(channel, "enabled") is not False
    ]
    return count(len(chats), "chat channel") if chats else ""


def usual_unit(scope: Scope, install: Install) -> tuple[str, str]:
    """The name that `gateway install` gives, and words that mark a unit of another name."""
    suffix = f"-{install.profile}" if install.profile else ""
    usual = not scope.foreign and install.state_dir == scope.home / f".openclaw{suffix}"
    command = "" if scope.foreign or install.profile else "openclaw gateway"
    return f"openclaw-gateway{suffix}.service" if usual else "", command
