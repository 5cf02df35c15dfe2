"""Finds the container engines on this box, and asks one."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from notgreen.access import http
from notgreen.access.accounts import account
from notgreen.access.shapes import dig
from notgreen.model.errors import Absent, Unreadable
from notgreen.readings.scope import Account, Scope
from notgreen.text.wording import one_line

_ORIGIN = "http://engine"


class Engine(Struct, frozen=True):
    socket: str
    owner: str
    """Tells it from the others: "system", "user", or a number where more share that."""
    named: bool = False
    """Our config names it, so it has to be there."""
    user: Account | None = None
    """Whose it is, if it is rootless."""

    @property
    def client(self) -> str:
        return "podman" if "podman" in self.socket else "docker"

    @property
    def command(self) -> tuple[str, ...]:
        """What reaches this very engine, whatever the user's shell has chosen."""
        flag = "--url" if self.client == "podman" else "--host"
        return self.client, flag, f"unix://{self.socket}"

    def ask(self, path: str, method: str = "GET", timeout: float = 2.5) -> http.Reply:
        """Raises `Absent` for a container that is gone."""
        try:
            reply = http.request(
                _ORIGIN + path, method=method, timeout=timeout, unix_socket=self.socket
            )
        except http.NoAnswer as error:
            failure = str(error).replace(_ORIGIN + path, self.socket)
            raise (Absent if error.refused and not self.named else Unreadable)(failure) from None
        if reply.status < 400:
            return reply
        said = reply.text
        with suppress(Unreadable):
            said = str(dig(reply.json(), "message") or said)
        gone = reply.status == 404 and not path.startswith("/containers/json")
        raise (Absent if gone else Unreadable)(
            f"{self.socket}: HTTP {reply.status}: {one_line(said)}"
        )

    def json(self, path: str) -> Any:
        return self.ask(path).json()


def usual_engines(scope: Scope) -> list[Engine]:
    runtime = scope.env.get("XDG_RUNTIME_DIR") or f"/run/user/{scope.user.uid}"
    chosen = (os.environ.get(name, "") for name in ("DOCKER_HOST", "CONTAINER_HOST"))
    sockets = [
        *(host.removeprefix("unix://") for host in chosen if host.startswith("unix://")),
        "/var/run/docker.sock",
        "/run/podman/podman.sock",
        f"{runtime}/docker.sock",
        f"{runtime}/podman/podman.sock",
    ]
    return _engines([path for path in sockets if os.path.exists(path)], named=False)


def configured(scope: Scope, sockets: Sequence[str]) -> list[Engine]:
    paths = [str(scope.configured(written.removeprefix("unix://"))) for written in sockets]
    return _engines(paths, named=True)


def _engines(sockets: list[str], named: bool) -> list[Engine]:
    engines: dict[tuple[str, str], Engine] = {}
    for socket in dict.fromkeys(map(os.path.realpath, sockets)):
        is_system = Path(socket).parts[1] in ("run", "var") and "/run/user/" not in socket
        whose = re.match(r"/run/user/(\d+)/", socket)
        user = account(int(whose[1])) if whose else None
        engine = Engine(socket, "system" if is_system else "user", named, user)
        if (engine.client, engine.owner) in engines:
            engine = Engine(socket, f"{engine.owner}-{len(engines) + 1}", named, user)
        engines[engine.client, engine.owner] = engine
    return list(engines.values())
