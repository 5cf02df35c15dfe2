"""Config files, and the skills, plugins, MCP servers and hooks that the user added."""

from typing import Literal

from msgspec import Struct

from notgreen.config import Config
from notgreen.model.panes import Pane
from notgreen.readings.base import Reading
from notgreen.readings.calls import Call

Kind = Literal["skill", "plugin", "mcp", "hook"]
KIND_NAMES: dict[Kind, str] = {
    "skill": "skill",
    "plugin": "plugin",
    "mcp": "MCP server",
    "hook": "hook",
}


class Rejection(Struct, kw_only=True, frozen=True):
    """Why a program cannot use a config file."""

    syntax: str = ""
    """Set if the file does not parse: "is not valid JSON"."""
    key: str = ""
    line: int | None = None
    file: str = ""
    """The included file that is at fault, if it is not the config itself."""
    error: str = ""
    """The program's or the parser's own words."""

    def sentence(self, program: str, name: str) -> str:
        name = f"{self.file}, which {name} includes," if self.file else name
        if self.syntax:
            return f"{name} {self.syntax}{f' near line {self.line}' if self.line else ''}."
        line = f" (line {self.line})" if self.line else ""
        return f"{program} rejects {name}{f' because of {self.key}' if self.key else ''}{line}."


class Gateway(Struct, kw_only=True, frozen=True):
    """How to recognise the units and containers that start a program on a config."""

    id: str
    """Its own row in Units."""
    units: tuple[str, ...] = ()
    command: str = ""
    """Words that mark the command line of a unit of another name."""
    container: str = ""
    check: Call
    """Asks the program whether it can start on the config, and raises `Refused` if not."""


class OwnConfig(Reading, kw_only=True):
    """Our own config as it is on disk now, for the engine to take. It makes no row."""

    pane: Pane = "setup"
    config: Config


class ConfigFile(Reading, kw_only=True):
    """`subject` is the file's name. Texts are whole sentences in our own words."""

    pane: Pane = "setup"
    program: str
    """Its name, as people write it."""
    path: str
    revision: str
    release: str | None = None
    """The program's version, on each install's main config. Empty where it cannot be told."""
    changed_at: float | None = None
    rejection: Rejection | None = None
    older_runs: bool = False
    """A process that began before the file was broken still has the config that it read."""
    stops_start: bool = False
    """The program does not start on a rejected file. Otherwise it uses its defaults."""
    waiting: list[str] = []
    """The keys that differ from those of the running process."""
    why_waiting: str = ""
    exposure: str = ""
    to_close: str = ""
    """How to end the exposure."""
    proof: str = ""
    """What shows that the file is in use."""
    doubt: str = ""
    """Without a proof, why there is none."""
    gateway: Gateway | None = None
    really_from: str = ""
    command: str = ""
    """A shell command with which to see for oneself."""


class Guess(Reading, kw_only=True):
    """A config file does not parse, so the rows of some panes rest on guessed settings.

    It has the id of that file's row. With an `owner`, it concerns only that owner's rows.
    """

    pane: Pane = "setup"
    panes: tuple[Pane, ...]


class Status(Struct, frozen=True):
    """What became of an extension."""

    state: Literal["not-loaded", "unproven", "off", "loaded"]
    reason: str
    """Finishes a sentence that begins with its name: "needs the program jq"."""
    error: str = ""
    """Its program's own words."""
    remedy: str = ""


class Extension(Reading, kw_only=True):
    """A skill, plugin, MCP server or hook. `subject` is its name."""

    pane: Pane = "setup"
    kind: Kind
    status: Status
    declared_in: str
    really_from: str = ""
    command: str = ""
    config_id: str = ""
    """The row of a config file whose rejection keeps it from loading."""
