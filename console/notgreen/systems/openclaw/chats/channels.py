"""Is each account listening? The running gateway knows best; its log and `/readyz` stand in."""

import time

from msgspec.structs import replace

from notgreen.access.remembered import Remembered
from notgreen.readings.calls import call
from notgreen.readings.chats import Channel, Fault
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.accounts import Account, agents_served, declared_accounts
from notgreen.systems.openclaw.chats.live import Live, Status, ask_gateway
from notgreen.systems.openclaw.chats.logged_faults import Known, Record, follow_log
from notgreen.systems.openclaw.install import SYSTEM, Install
from notgreen.systems.openclaw.program import shown
from notgreen.systems.openclaw.units.gateway import look_at_gateway
from notgreen.systems.openclaw.units.restart import Restart
from notgreen.toolkit.chats import continued, following, gateway_state, why_unseen

_FAILS_WITHIN = 15.0
"""How soon after a start a bad token is refused."""
_LONGEST_BACKOFF = 600.0


def read_channels(scope: Scope, install: Install) -> Outcome:
    accounts = declared_accounts(install)
    if not accounts:
        return Outcome(detail="no channel is configured")
    memory = Remembered(scope, "chats", f"channels {install.state_dir}", Known)
    known = memory.recall() or Known()
    daemon = look_at_gateway(scope, install) if scope.live else None
    gateway, live = gateway_state(daemon), Live(doubt=why_unseen(daemon))
    if daemon and gateway == "up":
        live = ask_gateway(scope, install, daemon, known)
    follow_log(scope, install, known)
    now, rows = scope.now or time.time(), []
    accounts += _undeclared(accounts, live)
    for account in accounts:
        row = Channel(
            system=SYSTEM,
            owner="",
            subject=account.subject,
            offers={"restart": call(Restart, install)},
            channel=account.channel,
            account=account.id,
            agents=agents_served(install, account),
            gateway_id=install.gateway_id,
            gateway=gateway,
            says="disabled" if account.off else "configured",
            off=account.off,
            doubt=live.doubt,
            asked_at=now,
            token_at=account.config_key,
            says_from=str(install.config_path),
            really_from="the gateway's log",
            command=shown(install, "channels", "status"),
        )
        record = known.record(account.channel, account.id)
        if account.off:
            record.fault = None
        elif account.only_in_env and not _was_started(account, record, live):
            if live.accounts is not None:
                row.off = "only .env names it, and the gateway does not start it for that"
            row.gateway, row.doubt = "unseen", "only .env names it, which may not start it"
        elif live.accounts is None:
            _from_log(row, record, live, now)
        else:
            _from_gateway(row, account, record, live.accounts, now)
        row.log = record.lines
        rows.append(row)
    for name in dict.fromkeys(row.channel for row in rows):
        _share_out([row for row in rows if row.channel == name and not row.off], known, live, now)
    memory.keep(known)
    return following(scope, daemon, Outcome(readings=[*rows], examined=len(rows)))


def _undeclared(accounts: list[Account], live: Live) -> list[Account]:
    """Those that run on a variable of the gateway's own, or on an older config."""
    declared = {(each.channel, each.id) for each in accounts}
    channels = {each.channel for each in accounts}
    return [
        Account(channel=name, id=each.account_id, is_default=name not in channels and not number)
        for name, statuses in (live.accounts or {}).items()
        for number, each in enumerate(statuses)
        if each.last_start_at and (name, each.account_id) not in declared
    ]


def _was_started(account: Account, record: Record, live: Live) -> bool:
    if live.accounts is None:
        return bool(record.started_at or record.fault)
    return any(each.last_start_at for each in live.accounts.get(account.channel, ()))


def _from_gateway(
    row: Channel, account: Account, record: Record, listed: dict[str, list[Status]], now: float
) -> None:
    row.says_from = row.really_from = "the running gateway (channels.status)"
    status = next((s for s in listed.get(row.channel, ()) if s.account_id == row.account), None)
    if status is None:
        row.doubt = "the running gateway does not list this account"
        if account.has_token and row.channel not in listed:
            row.fault = Fault(kind="not-running", since=now, error="its plugin is not loaded")
        return
    row.says = status.says
    if status.enabled is False or (status.configured is False and not account.has_token):
        row.off = "it is disabled" if status.enabled is False else "it has not been set up"
        record.fault = None
        return
    fault, earlier = status.fault(now), record.fault
    if earlier and earlier.kind != "conflict" and status.connected_at > earlier.since:
        earlier = None  # that spell ended while nobody was looking
    record.fault = row.fault = continued(earlier, fault) if fault else None
    row.connected, row.heard_at = not fault and bool(status.connected), status.heard_at
    row.doubt = "it runs, and this kind of channel does not report its connection"


def _from_log(row: Channel, record: Record, live: Live, now: float) -> None:
    fault = record.fault
    if not fault:
        return
    is_ready = live.failing is not None and row.channel not in live.failing
    lasts = fault.kind == "refused" or fault.gave_up
    if (
        record.failed_at < record.started_at < now - _FAILS_WITHIN
        and (lasts or now > fault.calm_at)
    ) or (is_ready and now - max(record.failed_at, fault.since) > _LONGEST_BACKOFF):
        record.fault = None
    elif lasts or row.gateway == "up" or now <= fault.calm_at:
        row.fault = fault


def _share_out(rows: list[Channel], known: Known, live: Live, now: float) -> None:
    """Gives what is known only of a channel to the accounts that it must be about."""
    if not rows:
        return
    if spell := known.clashes.get(rows[0].channel):
        clashing = [row for row in rows if row.fault and row.fault.kind == "conflict"]
        spell.accounts |= {row.account for row in (rows if len(rows) == 1 else clashing)}
        for row in rows:
            is_free = not row.fault or (row.fault.kind == "retrying" and not row.fault.gave_up)
            goes_on = is_free and now <= spell.fault.calm_at
            if row.account in spell.accounts and (goes_on or row in clashing):
                row.fault, row.log = replace(spell.fault), spell.lines
    if rows[0].channel in (live.failing or ()) and not any(row.fault for row in rows):
        which = "" if len(rows) == 1 else ", and not which of its accounts is at fault"
        error = f"/readyz says that it is failing{which}"
        rows[0].fault = Fault(kind="not-running", since=now, error=error)
