"""Where Hermes keeps its secrets, besides its config."""

from pathlib import Path

from notgreen.readings.scope import Scope
from notgreen.toolkit.secret_stores import SecretStores


def hide_secrets(scope: Scope, home: Path) -> None:
    stores = SecretStores(scope.home, home)
    stores.env_files(home)
    stores.user_units(scope, "hermes")
    stores.logins(home, "auth.json", "*oauth*.json", "*_token.json")
    stores.logins(home / "auth", "*.json")
    stores.logins(home / "mcp-tokens", "*.json")
