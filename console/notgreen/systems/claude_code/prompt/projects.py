"""The folders in which Claude Code has worked. `claude -p` lists none in `.claude.json`, so the
transcripts name the rest. Nothing here touches a project, whose mount may hang."""

from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from notgreen.access import files
from notgreen.access.mount_table import mount_table
from notgreen.readings.scope import Scope
from notgreen.systems.claude_code.install import Install, owner_of_slug, remote_mount, slug_of
from notgreen.systems.claude_code.prompt.records import folder_of

_OBSERVER = "claude-mem-observer-sessions"
"""Where claude-mem's own model reads copies of the other sessions."""
_SESSIONS = 8
"""Of each folder under `projects`, which several paths can share."""


class Project(Struct):
    owner: str
    stored: str
    """Its path as Claude Code wrote it."""
    transcripts: list[Path]
    """Newest first."""


class Group(Struct):
    """What lies on one mount."""

    projects: list[Project] = []
    stores: list[Path] = []
    """The folders under `projects` that belong to paths on this mount."""


class Projects(Struct):
    by_mount: dict[str, Group]
    """The local disks have the empty name."""
    latest: list[Path]
    """The transcript of the latest session anywhere, if there is one."""


def stores_in(install: Install) -> list[Path]:
    folders = filter(Path.is_dir, files.list_dir(install.folder / "projects"))
    return [folder for folder in folders if not folder.name.endswith(_OBSERVER)]


def find_projects(scope: Scope, install: Install) -> Projects:
    stores, table = stores_in(install), mount_table()
    dated = sorted((each for store in stores for each in _newest(store)), reverse=True)
    sessions: dict[str, list[Path]] = {stored: [] for stored in install.projects}
    for _, transcript in dated:
        if stored := folder_of(transcript):
            sessions.setdefault(stored, []).append(transcript)
    groups = {"": Group()}
    for stored, owner in sorted(_owners([*sessions], [*install.projects]).items()):
        group = groups.setdefault(remote_mount(scope.locate(stored), table), Group())
        group.projects.append(Project(owner, stored, sessions[stored]))
    for store in stores:
        mounts = (mount for mount in groups if f"{store.name}-".startswith(f"{slug_of(mount)}-"))
        groups[max(mounts, key=len, default="")].stores.append(store)
    return Projects(groups, [transcript for _, transcript in dated[:1]])


def _newest(store: Path) -> list[tuple[float, Path]]:
    dated = []
    for path in store.glob("*.jsonl"):
        with suppress(OSError):  # Claude Code deletes old ones as we look
            dated.append((path.stat().st_mtime, path))
    return sorted(dated)[-_SESSIONS:]


def _owners(folders: list[str], listed: list[str]) -> dict[str, str]:
    """Of paths that would get the same name, one keeps it and the others go by their path."""
    names = {stored: owner_of_slug(slug_of(stored)) for stored in folders}
    keeper = {names[stored]: stored for stored in [*sorted(folders), *listed]}
    return {
        stored: name if keeper[name] == stored else stored.strip("/")
        for stored, name in names.items()
    }
