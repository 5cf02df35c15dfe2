"""What a running gateway says of its channels. None of it is stored anywhere."""

import time
from contextlib import suppress
from typing import Any

from msgspec import Struct

from notgreen.access import http, tracking
from notgreen.access.processes import alive
from notgreen.access.remembered import digest
from notgreen.access.shapes import dig, shaped
from notgreen.model.errors import Unreadable
from notgreen.readings.chats import Fault
from notgreen.readings.scope import Scope
from notgreen.readings.units import Daemon
from notgreen.systems.openclaw import rpc
from notgreen.systems.openclaw.chats.logged_faults import Known
from notgreen.systems.openclaw.install import Install
from notgreen.toolkit.chats import kind_of_error, safe_error
from notgreen.toolkit.spend.events import amount

_ASK_AGAIN_AFTER = 3600.0


class Status(Struct, kw_only=True, rename="camel"):
    account_id: str
    enabled: bool | None = None
    configured: bool | None = None
    linked: bool | None = None
    running: bool | None = None
    connected: bool | None = None
    mode: str | None = None
    lifecycle: str | None = None
    terminal_disconnect: bool | None = None
    last_error: str | None = None
    last_start_at: float | None = None
    last_stop_at: float | None = None
    last_connected_at: float | None = None
    last_transport_activity_at: float | None = None
    last_disconnect: Any = None

    @property
    def says(self) -> str:
        return "connected" if self.connected else "running" if self.running else "stopped"

    @property
    def heard_at(self) -> float | None:
        """A webhook hears nothing while nobody writes."""
        if not self.last_transport_activity_at or self.mode == "webhook":
            return None
        return max(self.last_transport_activity_at, self.last_start_at or 0) / 1000

    @property
    def connected_at(self) -> float:
        return (self.last_connected_at or 0) / 1000

    def fault(self, now: float) -> Fault | None:
        if self.running and self.connected is not False and self.lifecycle != "blocked":
            return None
        error = safe_error(self.last_error or dig(self.last_disconnect, "error"))
        since = self._lost_at() or now
        if self.linked is False or dig(self.last_disconnect, "loggedOut"):
            return Fault(kind="refused", since=since, error=error or "not linked", gave_up=True)
        if self.configured is False or (error and not self.running and not self.last_start_at):
            return Fault(kind="not-running", since=since, error=error or "it finds no token")
        gave_up = self.terminal_disconnect or self.lifecycle == "blocked"
        return Fault(kind=kind_of_error(error), since=since, error=error, gave_up=bool(gave_up))

    def _lost_at(self) -> float:
        """Each failed try moves the time of the last disconnection, and a success leaves it."""
        ends = amount(dig(self.last_disconnect, "at")), 0 if self.running else self.last_stop_at
        ended = max((at for at in ends if at and at >= (self.last_connected_at or 0)), default=0)
        heard = self.mode != "webhook" and self.last_transport_activity_at
        if self.terminal_disconnect:
            return (ended or heard or self.last_start_at or 0) / 1000
        return (heard or ended or self.last_start_at or 0) / 1000


class Live(Struct, kw_only=True):
    accounts: dict[str, list[Status]] | None = None
    """By channel. None if the gateway could not be asked."""
    doubt: str = ""
    failing: list[str] | None = None
    """Failing that, the channels that keep `/readyz` from being ready."""


def ask_gateway(scope: Scope, install: Install, daemon: Daemon, known: Known) -> Live:
    try:
        return Live(accounts=_statuses(scope, install, daemon, known))
    except Unreadable as error:
        return Live(doubt=str(error), failing=_failing(scope, install))


def _statuses(
    scope: Scope, install: Install, daemon: Daemon, known: Known
) -> dict[str, list[Status]]:
    if not (process := alive(daemon.pid)):
        raise Unreadable("its gateway is not a process that notgreen can see")
    # Each refusal is a warning in the gateway's log, and counts towards a lock-out.
    gateway = digest(f"{process.pid} {tracking.stamp(install.config_path)}")
    who, when, why = known.turned_away or ("", 0.0, "")
    if who == gateway and time.time() - when < _ASK_AGAIN_AFTER:
        raise Unreadable(why)
    try:
        answer = rpc.ask(scope, install, process, "channels.status")
    except rpc.TurnedAway as error:
        known.turned_away = gateway, time.time(), safe_error(error)
        raise
    return shaped(dig(answer, "channelAccounts"), dict[str, list[Status]], "the gateway's answer")


def _failing(scope: Scope, install: Install) -> list[str] | None:
    with suppress(Unreadable):
        if install.gateway_url:
            timeout = scope.config.units.gateway_timeout
            url = f"{install.gateway_url}/readyz"
            answer = http.request(url, timeout=timeout, certificate=install.certificate).json()
            if dig(answer, "ready") is True:
                return []
            return shaped(dig(answer, "failing"), list[str], "/readyz")
    return None
