"""Where Claude Code keeps its secrets, besides the user's settings."""

from collections.abc import Iterable
from pathlib import Path

from notgreen.access import tracking
from notgreen.access.shapes import dig
from notgreen.text.redaction import secrets_in
from notgreen.toolkit.secret_stores import SecretStores


def hide_secrets(folder: Path, state: object, projects: Iterable[Path]) -> None:
    """`state` is what `.claude.json` holds."""
    known = dig(state, "projects")
    servers = [dig(each, "mcpServers") for each in known.values()] if type(known) is dict else []
    tracking.hide(secrets_in([dig(state, "mcpServers"), *servers]))
    tracking.hide(secrets_in(dig(state, "primaryApiKey"), "apiKey"))
    stores = SecretStores(folder)
    stores.logins(folder, ".credentials.json")
    stores.settings(folder, "settings.local.json")
    stores.env_files(folder)
    for project in projects:
        stores.env_files(project)
        stores.settings(project, ".mcp.json")
        stores.settings(project / ".claude", "settings.json", "settings.local.json")
