"""`config.yaml` on disk, against what the gateway read when it started.

Hermes keeps no record of that. It reads most keys again at each turn, and a few only at a start.
"""

import shlex
from contextlib import suppress
from pprint import pformat
from typing import Any

from notgreen.access import files, tracking
from notgreen.access.env_files import read_dotenv
from notgreen.access.remembered import Remembered, digest
from notgreen.access.shapes import dig, section
from notgreen.model.errors import Unreadable
from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.readings.setup import ConfigFile, Gateway
from notgreen.systems.hermes.install import MAX_CONFIG_BYTES, SYSTEM, Install, parse_config
from notgreen.systems.hermes.setup.record import (
    Record,
    can_use_servers,
    installed_package,
    is_switched_off,
    read_record,
)
from notgreen.systems.hermes.units.config_check import require_valid
from notgreen.systems.hermes.units.gateway import usual_unit
from notgreen.systems.hermes.units.restart import Restart
from notgreen.text.redaction import secrets_in
from notgreen.toolkit.setup.config_files import Malformed, OnDisk, on_disk
from notgreen.toolkit.setup.last_run import keep_as_last_run
from notgreen.toolkit.setup.revert import offer_revert
from notgreen.toolkit.setup.skills import names_in
from notgreen.toolkit.systemd.runners import service_around
from notgreen.toolkit.units.gateways import container_behind

_SERVERS = "mcp_servers."
_SERVER_SIGNS = ("server-up", "server-failed", "server-distrusted")
_SERVERS_START_WITHIN = 150.0


def read_config(scope: Scope, install: Install) -> Outcome:
    file = on_disk(scope, install.home / "config.yaml", MAX_CONFIG_BYTES)
    if file is None:
        return Outcome(state="absent", detail=f"no config.yaml in {install.home}")
    record = read_record(scope, install)
    unit, command = usual_unit(scope, install)
    around = service_around(record.process.pid) if record.process else ""
    config = ConfigFile(
        **file.row,
        system=SYSTEM,
        owner=install.profile,
        program="Hermes",
        release=_release(scope, install),
        older_runs=bool(record.process) and (file.changed_at or 0) > record.began,
        gateway=Gateway(
            id=install.gateway_id,
            units=tuple(filter(None, (unit, around))),
            command=command,
            container=container_behind(scope.command_prefix),
            check=call(require_valid, install),
        ),
        why_waiting="The gateway reads that only when it starts.",
        command=f"grep -n 'Failed to parse' {shlex.quote(str(install.home / 'logs/errors.log'))}",
    )
    try:
        settings = parse_config(file.path, file.raw)
    except Malformed as error:
        config.rejection = error.rejection
    else:
        config.waiting = _waiting(scope, install, file, settings, record) if record.process else []
        if not config.waiting:
            config.proof = "config.yaml parses, and no change in it is known to need a restart."
            secrets = secrets_in(settings) | secrets_in(read_dotenv(install.home / ".env"))
            keep_as_last_run(scope, file, secrets)
    if not config.proof:
        config.offers = offer_revert(scope, file) | {"restart": call(Restart, install)}
    return Outcome(readings=[config], examined=1)


def _waiting(
    scope: Scope, install: Install, file: OnDisk, settings: dict[str, Any], record: Record
) -> list[str]:
    """If the file was edited before we first saw this gateway, only its log can tell."""
    store = Remembered(scope, "setup", f"at start {file.path}", tuple[float, dict[str, str]])
    present, changed_at = _read_at_start(settings), file.changed_at or 0.0
    began, at_start = store.recall() or (0.0, {})
    # The kernel's time of a start is good to a second, and moves when the clock is set.
    if abs(began - record.began) > 2 or changed_at < record.began:
        began, at_start = record.began, dict(present)
        # A server's absence from the log counts only while the log still holds the start.
        if (
            changed_at > began
            and record.signs.of("started", since=began)
            and (record.signs.of(*_SERVER_SIGNS, since=began) or can_use_servers(scope, install))
        ):
            at_start = {key: value for key, value in present.items() if _was_tried(key, record)}
    for key in present:
        if _is_reloaded(key, record, changed_at):
            at_start[key] = present[key]
    store.keep((began, at_start))
    return sorted(
        key for key in present.keys() | at_start.keys() if present.get(key) != at_start.get(key)
    )


def _is_reloaded(key: str, record: Record, changed_at: float) -> bool:
    """By /reload-mcp in a chat. Any other Hermes process logs its servers after its plugins."""
    tried = record.signs.last(*_SERVER_SIGNS, name=key.removeprefix(_SERVERS), since=changed_at)
    searched = record.signs.of("plugins-searched", since=changed_at)
    return tried is not None and not any(
        0 < tried.at - s.at < _SERVERS_START_WITHIN for s in searched
    )


def _was_tried(key: str, record: Record) -> bool:
    name = key.removeprefix(_SERVERS)
    return name == key or bool(record.signs.of(*_SERVER_SIGNS, name=name, since=record.began))


def _read_at_start(settings: dict[str, Any]) -> dict[str, str]:
    values: dict[str, object] = {
        f"{_SERVERS}{name}": server
        for name, server in section(settings, "mcp_servers").items()
        if not is_switched_off(server)
    }
    values |= {f"hooks.{event}": hooks for event, hooks in section(settings, "hooks").items()}
    for name, platform in section(settings, "platforms").items():
        values[f"platforms.{name}.enabled"] = dig(platform, "enabled")
    for key in ("enabled", "disabled"):
        values[f"plugins.{key}"] = sorted(names_in(dig(settings, "plugins", key)))
    return {key: digest(pformat(value)) for key, value in values.items() if value}  # in key order


def _release(scope: Scope, install: Install) -> str:
    if package := installed_package(scope, install):
        return package.stem.partition("-")[2]
    with suppress(Unreadable), tracking.unwatched():
        return str(dig(files.read_json(install.home / ".update_check"), "ver") or "")
    return ""
