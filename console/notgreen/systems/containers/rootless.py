"""The engines that the usual sockets leave out: Podman with none, and other accounts' for root."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from notgreen.access.accounts import is_login_home
from notgreen.access.mount_table import mount_table
from notgreen.readings.scope import Account, Scope
from notgreen.systems.containers.engine import Engine
from notgreen.systems.containers.podman_command import PodmanCommand
from notgreen.toolkit.homes.accounts import other_accounts
from notgreen.toolkit.homes.layouts import is_missing, resolved


def further_engines(scope: Scope, known: list[Engine]) -> Iterator[Engine]:
    if not is_login_home(scope.home, scope.user):
        return
    is_root = os.geteuid() == 0
    owners = {engine.owner for engine in known if engine.client == "podman"}
    if is_root and "system" not in owners and _has_containers(Path("/var/lib")):
        yield PodmanCommand("podman", "system")
    if scope.user.uid and "user" not in owners and _uses_podman(scope.user):
        yield PodmanCommand("podman", "user", user=scope.user)
    for user in other_accounts(scope):
        if user.uid:
            socket = f"/run/user/{user.uid}/docker.sock"
            if os.path.exists(socket):
                yield Engine(socket, user.name, user=user)
            if _uses_podman(user):
                yield PodmanCommand("podman", user.name, user=user)


def _uses_podman(user: Account) -> bool:
    """Without a session or lingering, none of its containers can be running."""
    return os.path.isdir(f"/run/user/{user.uid}") and _has_containers(user.home / ".local/share")


def _has_containers(data: Path) -> bool:
    """The first `podman` of a user sets up a store, and looking must change nothing."""
    mounts = mount_table()
    store = data / "containers/storage"
    return (
        bool(shutil.which("podman"))
        and resolved(store, mounts)[1]
        and not is_missing(store, mounts)
    )
