"""`openclaw.json` on disk, against the config that the gateway runs."""

import time
from pathlib import Path
from typing import Any

from notgreen.access import tracking
from notgreen.access.env_files import read_dotenv
from notgreen.access.shapes import dig
from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.readings.setup import ConfigFile, Gateway
from notgreen.systems.openclaw.install import SYSTEM, Install
from notgreen.systems.openclaw.log import log_files
from notgreen.systems.openclaw.program import shown
from notgreen.systems.openclaw.reloads import Record, read_record, standing_rejection, written_at
from notgreen.systems.openclaw.settings import parse_settings
from notgreen.systems.openclaw.setup.waiting import waiting_keys
from notgreen.systems.openclaw.units.config_check import open_bind, require_valid
from notgreen.systems.openclaw.units.gateway import usual_unit
from notgreen.systems.openclaw.units.restart import Restart
from notgreen.text.redaction import secrets_in
from notgreen.toolkit.setup.config_files import Malformed, OnDisk, changed_at, on_disk
from notgreen.toolkit.setup.last_run import keep_as_last_run, last_run
from notgreen.toolkit.setup.revert import Sources, offer_revert
from notgreen.toolkit.systemd.runners import service_around
from notgreen.toolkit.units.gateways import container_behind

_NOTICED_WITHIN = 120.0
_BACKUPS = (".last-good", ".bak")


def read_config(scope: Scope, install: Install) -> Outcome:
    file = on_disk(scope, install.config_path)
    if file is None:
        return Outcome(state="absent", detail=f"no {install.config_path}")
    if scope.live and time.time() - (file.changed_at or 0) < _NOTICED_WITHIN:
        for path in log_files(scope, install)[:1]:  # the gateway is about to say what it thinks
            tracking.watch(path)
    record = read_record(scope, install)
    config = ConfigFile(
        **file.row,
        system=SYSTEM,
        owner="",
        program="OpenClaw",
        release=install.release,
        older_runs=record.running and bool(record.began),
        stops_start=True,
        gateway=_gateway(scope, install, record),
        really_from=f"the gateway's log, and its record of edits and starts in {install.database}",
        command=shown(install, "config", "validate"),
    )
    included: list[Path] = []
    ran = record.valid_digest
    try:
        settings = parse_settings(scope, file.path, file.text, included)
    except Malformed as error:
        config.rejection = error.rejection
    else:
        included_at = max((changed_at(scope, path) or 0.0 for path in included), default=0.0)
        since = written_at(record, file, included_at)
        config.rejection = standing_rejection(record, file, settings, since)
        _add_exposure(config, settings)
        if not config.rejection:
            ran = _judge_valid(scope, config, file, settings, record, since, included_at)
        if config.proof and record.running:
            secrets = secrets_in(install.settings) | secrets_in(settings)
            secrets |= secrets_in(read_dotenv(install.state_dir / ".env"))
            keep_as_last_run(scope, file, secrets, record.began)
    if config.rejection:
        config.older_runs &= not _is_failing_start(record)
    if not config.proof:
        copies = tuple(file.path.with_name(file.path.name + ending) for ending in _BACKUPS)
        check = call(require_valid, install)
        sources = Sources(ran=ran, copies=copies, running=record.running, check=check)
        config.offers = offer_revert(scope, file, sources) | {"restart": call(Restart, install)}
    return Outcome(readings=[config], examined=1)


def _judge_valid(
    scope: Scope,
    config: ConfigFile,
    file: OnDisk,
    settings: dict[str, Any],
    record: Record,
    since: float,
    included_at: float,
) -> str:
    """Of a file that OpenClaw has not rejected. Returns the SHA-256 of the last that ran."""
    accepted = [sign.at for sign in record.signs.of("listening", "changed")]
    accepted += [edit.at for edit in record.edits if not edit.issues]
    accepted += [boot.at for boot in record.boots if boot.ended and not boot.failure]
    seen = max(accepted, default=0.0) >= since
    is_valid = seen or (record.valid_digest == file.digest and included_at <= record.began)
    if not record.running:
        if is_valid:
            config.proof = "OpenClaw has accepted this config. No gateway is running now."
        config.doubt = (
            f"{config.subject} parses, but OpenClaw has not read it since it was changed."
        )
        return record.valid_digest
    kept = last_run(scope, file.path)
    is_restored = kept and (kept.digest, kept.run) == (file.digest, record.began)
    if is_restored and included_at <= record.began:
        config.proof = "The gateway is running this config."
        return file.digest
    waiting = waiting_keys(record, file, settings, since, scope.now or time.time())
    if waiting:
        config.waiting, config.why_waiting = waiting.keys, waiting.why
        config.doubt = waiting.why
        return waiting.ran
    if is_valid:
        config.proof = "The gateway is running this config."
    config.doubt = f"{config.subject} parses, but the gateway has not said whether it accepts it."
    return record.valid_digest


def _is_failing_start(record: Record) -> bool:
    """In a crash loop a process is alive now and then, and runs no config at all."""
    came_up = record.signs.last("listening", since=record.began)
    return any(boot.failure for boot in record.boots[-2:-1]) and not came_up


def _add_exposure(config: ConfigFile, settings: dict[str, Any]) -> None:
    login, tailscale = (dig(settings, "gateway", key, "mode") for key in ("auth", "tailscale"))
    if bind := open_bind(settings):
        config.exposure = (
            f'The gateway is set to listen beyond this machine ("{bind}") with no login.'
        )
    elif (login, tailscale) == ("none", "funnel"):
        config.exposure = "The gateway is set to be public, through Tailscale, with no login."
    config.to_close = (
        'Set gateway.auth.mode to "token", or keep the gateway on loopback. Recent releases refuse '
        "to start with this config."
    )


def _gateway(scope: Scope, install: Install, record: Record) -> Gateway:
    unit, command = usual_unit(scope, install)
    around = service_around(record.process.pid) if record.process else ""
    return Gateway(
        id=install.gateway_id,
        units=tuple(filter(None, (unit, around))),
        command=command,
        container=container_behind(scope.command_prefix),
        check=call(require_valid, install),
    )
