"""The chat platforms that a Hermes profile is set up for."""

from contextlib import suppress

from notgreen.access import files
from notgreen.access.env_files import read_dotenv
from notgreen.access.shapes import dig
from notgreen.model.errors import Unreadable
from notgreen.systems.hermes.install import Install

_SWITCHED_ON_BY = {
    "TELEGRAM_BOT_TOKEN": "telegram",
    "DISCORD_BOT_TOKEN": "discord",
    "SLACK_BOT_TOKEN": "slack",
    "MATRIX_ACCESS_TOKEN": "matrix",
    "MATTERMOST_TOKEN": "mattermost",
    "SIGNAL_ACCOUNT": "signal",
    "WHATSAPP_ENABLED": "whatsapp",
}
"""Any other platform is known from the config, or once a gateway has started it."""


def declared_platforms(install: Install) -> dict[str, bool]:
    """Each with whether it is enabled. A token in `.env` enables one, unless the config objects."""
    env, settings = read_dotenv(install.home / ".env"), install.settings
    found = {name: True for key, name in _SWITCHED_ON_BY.items() if _is_on(env.get(key))}
    own_sections = {name: settings.get(name) for name in _SWITCHED_ON_BY.values()}
    for listed in (dig(settings, "gateway", "platforms"), settings.get("platforms"), own_sections):
        for name, section in listed.items() if isinstance(listed, dict) else ():
            if dig(section, "enabled") is not None:
                found[str(name)] = _is_on(section["enabled"])
    if install.home != install.root and not files.exists(install.home / "gateway_state.json"):
        # A cloned profile has a copy of each token, which only one gateway can use.
        original = read_dotenv(install.root / ".env")
        for key, name in _SWITCHED_ON_BY.items():
            if env.get(key) and env[key] == original.get(key):
                found.pop(name, None)
    return found


def is_served_by_the_default(install: Install) -> bool:
    """With `multiplex_profiles`, one gateway runs the platforms of every profile."""
    with suppress(Unreadable):
        if install.home != install.root:
            served = dig(files.read_json(install.root / "gateway_state.json"), "served_profiles")
            return isinstance(served, list) and install.profile in served
    return False


def _is_on(value: object) -> bool:
    return str(value or "").strip().lower() not in ("", "0", "false", "no", "off")
