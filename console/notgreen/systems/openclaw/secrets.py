"""Where OpenClaw keeps its secrets, besides its config."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.agents import Agent
from notgreen.toolkit.secret_stores import SecretStores

_TABLES = {
    "auth_profile_store": "SELECT store_json FROM auth_profile_store",
    "config_machine_state": (
        "SELECT value_json FROM config_machine_state WHERE state_key = 'authProfiles.store'"
    ),
    "mcp_oauth_stores": "SELECT store_json FROM mcp_oauth_stores",
    "secret_store_entries": "SELECT value FROM secret_store_entries WHERE kind = 'secret'",
    "device_auth_tokens": "SELECT token FROM device_auth_tokens",
    "gateway_origin_device_tokens": "SELECT token FROM gateway_origin_device_tokens",
}


def hide_secrets(scope: Scope, state_dir: Path, settings: Any, agents: Sequence[Agent]) -> None:
    stores = SecretStores(scope.home, state_dir)
    stores.env_files(state_dir)
    stores.env_files(scope.home / ".config/openclaw")
    stores.user_units(scope, "openclaw")
    stores.logins(state_dir, "*.key", "secrets.json")
    stores.logins(state_dir / "credentials", "*.json")
    stores.logins(state_dir / "identity", "*.json")
    stores.tables(state_dir / "state/openclaw.sqlite", _TABLES)
    for path in _key_files(settings):
        stores.key_file(scope.locate(path))
    for agent in agents:
        stores.env_files(agent.workspace)
        stores.logins(agent.database.parent, "auth-profiles.json", "auth.json", "models.json")
        stores.tables(agent.database, _TABLES)


def _key_files(value: Any) -> Iterator[str]:
    """Such as a channel's `tokenFile`, and the `path` of a provider of secrets."""
    for name, item in value.items() if isinstance(value, dict) else ():
        is_provider = name == "path" and value.get("source") == "file"
        names_a_file = name.lower().endswith(("tokenfile", "passwordfile", "secretfile"))
        if isinstance(item, str) and (is_provider or names_a_file):
            yield item
        yield from _key_files(item)
