"""Is each platform listening? The state file makes a claim, and the logs correct it."""

import shlex
import time
from contextlib import suppress
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from notgreen.access import files
from notgreen.access.remembered import Remembered
from notgreen.access.shapes import dig, shaped
from notgreen.model.errors import Unreadable
from notgreen.readings.base import Reading
from notgreen.readings.calls import call
from notgreen.readings.chats import Channel, Fault, Stranger
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.systems.hermes.chats.logged_faults import Known, Record, follow_log
from notgreen.systems.hermes.install import SYSTEM, Install
from notgreen.systems.hermes.log import log_file
from notgreen.systems.hermes.platforms import declared_platforms, is_served_by_the_default
from notgreen.systems.hermes.program import shown
from notgreen.systems.hermes.units.gateway import look_at_gateway
from notgreen.systems.hermes.units.record import state_file, stated
from notgreen.systems.hermes.units.restart import Restart
from notgreen.toolkit.chats import (
    PAIRING_LASTS,
    continued,
    following,
    gateway_state,
    kind_of_error,
    safe_error,
    why_unseen,
)
from notgreen.toolkit.jobs.schedules import parse_time
from notgreen.toolkit.spend.events import amount


class Claim(Struct):
    state: str = ""
    error_code: str | None = None
    error_message: str | None = None
    updated_at: str | None = None

    @property
    def at(self) -> float:
        return parse_time(self.updated_at) or 0.0


def read_channels(scope: Scope, install: Install) -> Outcome:
    platforms, claims = declared_platforms(install), _claims(install)
    started = _last_start(install)
    # A platform that has left the config keeps its entry for ever.
    platforms = {name: True for name, claim in claims.items() if claim.at >= started} | platforms
    if not platforms:
        return Outcome(detail="no platform is configured")
    daemon = look_at_gateway(scope, install) if scope.live else None
    gateway, doubt = gateway_state(daemon), why_unseen(daemon)
    if gateway == "down" and is_served_by_the_default(install):
        gateway, doubt = "unseen", "the default profile's gateway runs it"
    memory = Remembered(scope, "chats", f"channels {install.home}", Known)
    known = memory.recall() or Known()
    follow_log(scope, install, known)
    now, log = scope.now or time.time(), log_file(install, "errors")
    rows: list[Reading] = []
    for name, enabled in platforms.items():
        claim, record = claims.get(name, Claim()), known.record(name)
        row = Channel(
            system=SYSTEM,
            owner=install.profile,
            subject=name,
            offers={"restart": call(Restart, install)},
            channel=name,
            agents=[install.profile],
            gateway_id=install.gateway_id,
            gateway=gateway,
            says=claim.state or "no record",
            off="" if enabled and claim.state != "disabled" else "it is disabled in the config",
            doubt=doubt,
            token_at=str(install.home / ".env"),
            says_from=str(state_file(install)),
            really_from=str(log),
            command=shlex.join(["grep", "-i", name, str(log)]),
        )
        if claim.state == "paused" and "/platform pause" in (claim.error_message or ""):
            row.off = "it was paused from a chat"
        row.fault, row.log = _fault(row, claim, record, now), record.lines
        if gateway == "up":
            has_log = files.status(log_file(install), watch=False)
            row.connected = bool(has_log) and claim.state == "connected"
            row.doubt = (
                "the running gateway has not connected it, and may need a restart"
                if has_log
                else "there is no log, and Hermes says connected even with a revoked token"
            )
        rows += [row, *_strangers(install, name, now)]
    memory.keep(known)
    return following(scope, daemon, Outcome(readings=rows, examined=len(platforms)))


def _claims(install: Install) -> dict[str, Claim]:
    path = state_file(install)
    return shaped(dig(files.read_json(path), "platforms") or {}, dict[str, Claim], str(path))


def _last_start(install: Install) -> float:
    with suppress(Unreadable, ValueError, IndexError):
        return float(files.tail(install.home / "gateway-starts.log", 200)[-1]) - 1
    return 0.0


def _fault(row: Channel, claim: Claim, record: Record, now: float) -> Fault | None:
    if row.off or (claim.state == "connected" and claim.at > record.failed_at):
        record.fault, record.lines = None, []
    logged = record.fault
    is_cut_off = row.gateway == "up" and claim.state in ("disconnected", "connecting")
    if row.off or not (claim.state in ("fatal", "paused", "retrying") or is_cut_off):
        lasts = logged and (logged.kind == "refused" or logged.gave_up)
        return logged if logged and (lasts or now <= logged.calm_at) else None
    if logged and logged.gave_up and record.failed_at > claim.at and is_cut_off:
        return logged
    error = safe_error(claim.error_message or claim.error_code)
    fault = Fault(
        kind=kind_of_error(f"{claim.error_code} {claim.error_message}"),
        since=claim.at or now,
        error=error or (logged.error if logged else ""),
        gave_up=claim.state in ("fatal", "paused"),
    )
    # The entry's time moves with each try, so the log tells when the trouble began.
    if logged and logged.kind in ("retrying", "stalled"):
        logged = replace(logged, kind=fault.kind if fault.kind != "refused" else logged.kind)
    record.fault = continued(logged, fault)
    record.failed_at = max(record.failed_at, claim.at)
    return record.fault


def _strangers(install: Install, platform: str, now: float) -> list[Stranger]:
    requests: list[Any] = []
    for folder in ("platforms/pairing", "pairing"):
        pending = stated(install.home / folder / f"{platform}-pending.json")
        requests += pending.values() if isinstance(pending, dict) else ()  # a key may be the code
    asked = {str(dig(each, "user_id")): amount(dig(each, "created_at")) for each in requests}
    return [
        Stranger(
            system=SYSTEM,
            owner=install.profile,
            subject=f"{platform}:{sender}",
            channel=platform,
            asked_at=at,
            command=shown(install, "pairing", "list"),
        )
        for sender, at in asked.items()
        if now - PAIRING_LASTS < at <= now + 60
    ]
