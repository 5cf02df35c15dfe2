"""The channel accounts that an OpenClaw config declares, and the agents that each serves."""

import re
from contextlib import suppress
from typing import Any

from msgspec import Struct

from notgreen.access import files, tracking
from notgreen.access.env_files import read_dotenv
from notgreen.access.shapes import dig
from notgreen.model.errors import Unreadable
from notgreen.systems.openclaw.install import Install

DEFAULT = "default"
_NOT_CHANNELS = ("defaults", "modelByChannel", "webchat")
_TOKEN_KEY = re.compile(r"(?i).*(token|tokenfile|password|secret)")
_TOKEN_VARIABLE = re.compile(r"(TELEGRAM|DISCORD|SLACK)_BOT_TOKEN")
_NARROWING = ("peer", "guildId", "teamId", "roles")


class Account(Struct, kw_only=True):
    channel: str
    id: str
    is_default: bool
    off: str = ""
    has_token: bool = False
    """Or a saved login, as WhatsApp has."""
    config_key: str = ""
    only_in_env: bool = False
    """Older releases start a channel that has a token and no section. Newer ones do not."""

    @property
    def subject(self) -> str:
        return self.channel if self.is_default else f"{self.channel}:{self.id}"


def declared_accounts(install: Install) -> list[Account]:
    written = install.settings.get("channels")
    sections = {
        name: section
        for name, section in (written.items() if isinstance(written, dict) else ())
        if name not in _NOT_CHANNELS and isinstance(section, dict)
    }
    configured = set(sections)
    for variable, value in read_dotenv(install.state_dir / ".env").items():
        if value and (match := _TOKEN_VARIABLE.fullmatch(variable)):
            sections[match[1].lower()] = {"token": value} | sections.get(match[1].lower(), {})
    accounts = [each for name in sections for each in _accounts(install, name, sections[name])]
    for account in accounts:
        if account.channel not in configured:
            account.only_in_env, account.config_key = True, str(install.state_dir / ".env")
    return accounts


def agents_served(install: Install, account: Account) -> list[str]:
    """What no binding takes goes to the default agent."""
    bindings, served = install.settings.get("bindings"), []
    for binding in bindings if isinstance(bindings, list) else ():
        match = dig(binding, "match")
        named = str(dig(match, "accountId") or "").lower()
        is_meant = named in ("*", account.id) or (not named and account.is_default)
        if dig(match, "channel") == account.channel and is_meant:
            narrow = any(match.get(key) for key in _NARROWING)
            served.append((narrow, named == "*", str(binding.get("agentId")).lower()))
    whole = [agent for narrow, _, agent in sorted(served, key=lambda each: each[:2]) if not narrow]
    names = {*(whole[:1] or [install.default_agent.id]), *(each[2] for each in served if each[0])}
    return [agent.id for agent in install.agents if agent.id in names] or [install.default_agent.id]


def _accounts(install: Install, channel: str, section: dict[str, Any]) -> list[Account]:
    listed = section.get("accounts")
    named = {str(name).lower(): own for name, own in listed.items()} if type(listed) is dict else {}
    ids = sorted({*named, *([DEFAULT] if not named or _has_token(section) else [])})
    wanted = str(section.get("defaultAccount")).lower(), DEFAULT, ids[0]
    default = next(each for each in wanted if each in ids)
    return [
        Account(
            channel=channel,
            id=name,
            is_default=name == default,
            off=_why_off(install, channel, section, named.get(name)),
            has_token=_has_token(named.get(name))
            or _has_token(section)
            or _has_login(install, channel, name),
            config_key=f"channels.{channel}" + (f".accounts.{name}" if name in named else ""),
        )
        for name in ids
    ]


def _has_token(section: object) -> bool:
    items = section.items() if isinstance(section, dict) else ()
    return any(value and _TOKEN_KEY.fullmatch(key) for key, value in items)


def _has_login(install: Install, channel: str, account: str) -> bool:
    with suppress(Unreadable), tracking.unwatched():
        return files.exists(install.state_dir / "credentials" / channel / account / "creds.json")
    return False


def _why_off(install: Install, channel: str, section: object, own: object) -> str:
    plugins = install.settings.get("plugins")
    denied = dig(plugins, "deny")
    if dig(section, "enabled") is False or dig(own, "enabled") is False:
        return "it is disabled in the config"
    if False in (dig(plugins, "enabled"), dig(plugins, "entries", channel, "enabled")) or (
        isinstance(denied, list) and channel in denied
    ):
        return "its plugin is disabled"
    return ""
