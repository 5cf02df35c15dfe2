"""What decays when nobody looks: scope, routing, versions and disk."""

import re
from typing import Literal

from msgspec import Struct

from notgreen.model.panes import Pane
from notgreen.readings.base import Reading

Kind = Literal["log", "backup", "archive", "orphan", "dump"]


class Leftover(Struct, frozen=True):
    """A file that its program will not read or write again."""

    path: str
    kind: Kind
    bytes: int


class Cruft(Reading, kw_only=True):
    pane: Pane = "upkeep"
    folder: str
    totals: dict[Kind, tuple[int, int]]
    """Files and bytes."""
    largest: list[Leftover]
    kept: dict[str, tuple[int, int]] = {}
    """Files and bytes that may look like cruft and are left alone, by what they are."""


class PluginScope(Reading, kw_only=True):
    pane: Pane = "upkeep"
    plugin: str
    program: str
    """The one that it plugs into."""
    install: str
    """The command that registers it there."""
    command: str
    settings_path: str
    everywhere: bool | None
    """What the user's own settings say; None if they do not mention it."""
    hooks_disabled: bool = False
    repositories: list[str] = []
    """Where it is installed for one repository alone."""
    projects: dict[str, int] = {}
    """Observations by project, to show where it has been at work."""


class Routing(Reading, kw_only=True):
    pane: Pane = "upkeep"
    model: str
    cheap_model: str
    off: str = ""
    """Why nothing is meant to be routed, if so."""
    calls: dict[str, int]
    """By model, within `upkeep.routing_window`."""
    cheap_calls: int
    unattributed: int
    """Imports and manual saves, which name no model."""
    settings_path: str
    snippet: str
    database: str
    command: str


class IndexSize(Reading, kw_only=True):
    pane: Pane = "upkeep"
    index_path: str
    index_bytes: int
    source_path: str
    source_bytes: int
    remedy: str
    snippet: str


class DatabaseFile(Reading, kw_only=True):
    pane: Pane = "upkeep"
    path: str
    bytes: int
    wal_bytes: int
    checked: Literal["busy", "briefly", "fully"]
    """A "busy" one was being written to, and could not be checked without holding that up."""
    damage: list[str] = []
    """In SQLite's words."""
    rebuild: str = ""
    """How to have its program make it again, where it holds nothing of its own."""


class Versions(Reading, kw_only=True):
    pane: Pane = "upkeep"
    running: str = ""
    running_from: str = ""
    installed: str = ""
    installed_from: str = ""
    restart: str
    upgrade: str
    command: str


class LatestRelease(Reading, kw_only=True):
    """Makes no row of its own: it is set beside the same system's `Versions`."""

    pane: Pane = "upkeep"
    version: str
    command: str


def version_order(version: str) -> tuple[int, ...]:
    """By number, so that 13.9.3 comes before 13.15.0. A suffix such as "-beta.1" is left out."""
    return tuple(int(part) for part in re.findall(r"\d{1,9}", version)[:3])
