"""The files that define launchd's jobs. Apple's own, under /System, are left out."""

import plistlib
import pwd
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from notgreen.access import files, tracking
from notgreen.access.env_files import read_dotenv
from notgreen.access.launchctl import SYSTEM_DOMAIN
from notgreen.access.mount_table import mount_table
from notgreen.config.units import Manager
from notgreen.model.errors import Unreadable
from notgreen.readings.scope import Scope
from notgreen.readings.units import MissingPath, Starter
from notgreen.text.redaction import secrets_in
from notgreen.text.wording import one_line
from notgreen.toolkit.systemd.client import Command
from notgreen.toolkit.systemd.paths import Need, OnRemoteMount, exists, first_missing, scripts_of

LIBRARY = Path("/Library")
_MAX_BYTES = 1_000_000
_PLACE_VARIABLES = ("HOME", "_DIR", "_PROFILE")


class Plist(Struct, kw_only=True, rename="pascal"):
    """The keys of launchd.plist(5) that matter here."""

    label: str
    program: str = ""
    program_arguments: list[str] = []
    environment_variables: dict[str, object] = {}
    working_directory: str = ""
    root_directory: str = ""
    user_name: str = ""
    disabled: object = False
    run_at_load: object = False
    keep_alive: bool | dict[str, object] = False
    throttle_interval: int = 10
    start_interval: int = 0
    start_calendar_interval: dict[str, int] | list[dict[str, int]] | None = None
    standard_out_path: str = ""
    standard_error_path: str = ""

    @property
    def command(self) -> list[str]:
        return (
            [self.program, *self.program_arguments[1:]] if self.program else self.program_arguments
        )

    @property
    def is_scheduled(self) -> bool:
        has_times = self.start_interval > 0 or self.start_calendar_interval is not None
        return has_times and self.keep_alive is not True

    @property
    def is_kept_alive(self) -> bool:
        """Always, or depending on how it ends. Other conditions start it on demand."""
        if isinstance(self.keep_alive, bool):
            return self.keep_alive
        return not self.keep_alive.keys().isdisjoint(("SuccessfulExit", "Crashed"))


class Definition(Struct, kw_only=True):
    owner: Manager
    path: Path
    domains: list[str]
    """Where it may be loaded, the usual one first."""
    plist: Plist
    """Only its file's name as the label, if it could not be read."""
    problem: str = ""

    def missing(self) -> MissingPath | None:
        """The first path that a start would miss. A remote mount, which may hang, is not tried."""
        plist, folder = self.plist, self.plist.working_directory
        if plist.root_directory or not plist.command:
            return None
        needs = [Need("working directory", (folder,))] if folder.startswith("/") else []
        if plist.command[0].startswith("/"):
            needs.append(Need("program", (plist.command[0],)))
        command = Command(plist.command[0], plist.command, False, 0)
        needs += scripts_of(command, folder if folder.startswith("/") else "")
        with suppress(OnRemoteMount, ValueError):
            return first_missing(needs, mount_table())
        return None

    def starter(self, scope: Scope, enabled: bool = True, pid: int = 0) -> Starter:
        """A wrapper may take its variables from a file that is one of its arguments."""
        plist, home = self.plist, str(scope.home) if self.owner == "user" else ""
        with suppress(KeyError, ValueError):
            home = home or pwd.getpwnam(plist.user_name or "root").pw_dir
        given = {name: str(value) for name, value in plist.environment_variables.items()}
        unread = False
        for word in plist.command:
            if word.startswith("/") and word.endswith(".env"):
                found = read_dotenv(Path(word)) if is_local(word) else {}
                given, unread = given | found, unread or not found
        places = {name: value for name, value in given.items() if name.endswith(_PLACE_VARIABLES)}
        return Starter(
            command=plist.command,
            variables={"HOME": home} | places,
            reads_variables=unread,
            enabled=enabled and bool(plist.run_at_load or plist.is_kept_alive),
            pid=pid,
        )


def is_local(path: str) -> bool:
    """Whether it is there, and on no mount that could hang."""
    with suppress(OnRemoteMount, ValueError):
        return path.startswith("/") and exists(path, mount_table())
    return False


def definitions(scope: Scope, owner: Manager) -> Iterator[Definition]:
    """One for each label. Of two files with the same label, the one named after it counts."""
    if owner == "user":
        folders = [scope.home / "Library/LaunchAgents", LIBRARY / "LaunchAgents"]
        domains = [f"gui/{scope.account.uid}", f"user/{scope.account.uid}"]
    else:
        folders, domains = [LIBRARY / "LaunchDaemons"], [SYSTEM_DOMAIN]
    found: dict[str, Definition] = {}
    for path in (path for folder in folders for path in files.list_dir(folder)):
        if path.suffix != ".plist" or path.name.startswith("."):
            continue
        try:
            plist, problem = _read(path), ""
        except Unreadable as error:
            plist, problem = Plist(label=path.stem), str(error)
        if plist and (plist.label not in found or _is_better(path, found[plist.label])):
            found[plist.label] = Definition(
                owner=owner, path=path, domains=domains, plist=plist, problem=problem
            )
    yield from found.values()


def _is_better(path: Path, known: Definition) -> bool:
    return path.stem == known.plist.label != known.path.stem


def _read(path: Path) -> Plist | None:
    """None for an empty one, which some uninstallers leave behind."""
    raw = files.read_bytes(path, _MAX_BYTES)
    try:
        content = plistlib.loads(raw) if raw else None
    except Exception as error:  # plistlib passes on whatever its parsers raise
        raise Unreadable(f"{path}: not a valid plist: {one_line(str(error))}") from None
    if not content:
        return None
    try:
        plist = msgspec.convert(content, Plist)
    except msgspec.ValidationError as error:
        raise Unreadable(f"{path}: unknown format: {error}") from None
    variables = {name: str(value) for name, value in plist.environment_variables.items()}
    tracking.hide(secrets_in([variables, plist.command, " ".join(plist.command)]))
    return plist
