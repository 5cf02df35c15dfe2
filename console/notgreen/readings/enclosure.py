"""A container around an agent: how its paths and addresses look from this box."""

import os
from pathlib import Path
from urllib.parse import urlsplit

from msgspec import Struct

from notgreen.readings.account import Account

LOOPBACK = "127.0.0.1"
ANY_PORT = 0
_HOST_NAMES = (".docker.internal", ".containers.internal")


class Enclosure(Struct, kw_only=True, frozen=True):
    """Holds nothing that changes at each restart, since a change has its home read again."""

    name: str
    client: tuple[str, ...]
    """The command that reaches its engine."""
    client_user: Account | None = None
    """Whose engine it is, if not the system's."""
    folder: Path
    """The agent's folder on this box, with links resolved."""
    home: Path
    """What `~` means inside."""
    mounts: dict[str, str]
    """Each path inside, with the path on this box that is mounted there."""
    env: dict[str, str] = {}
    """Its variables. Those that name the agent's folders name them as this box sees them."""
    command: tuple[str, ...] = ()
    supervisor: str = ""
    """What restarts its gateways inside, where the engine does not see it."""
    unit: str = ""
    """The systemd service that creates it."""
    addresses: dict[tuple[str, int], tuple[str, int]] = {}
    """Each host and port as they are known inside, with those that reach the same from here."""

    @property
    def shares_our_network(self) -> bool:
        return self.addresses.get((LOOPBACK, ANY_PORT)) == (LOOPBACK, ANY_PORT)

    def exec_prefix(self, user: str = "") -> tuple[str, ...]:
        return (*self.client, "exec", *(("-u", user) if user else ()), self.name)

    def outside(self, path: Path) -> Path | None:
        """None for a path that only the container has."""
        return _translated(path, self.mounts)

    def inside(self, path: Path) -> Path | None:
        return _translated(path, {source: target for target, source in self.mounts.items()})

    def reach(self, url: str) -> str | None:
        """A URL of the container's as it works from this box. None if nothing leads there."""
        try:
            parts = urlsplit(url.strip())
            host, port = parts.hostname or "", parts.port or {"https": 443}.get(parts.scheme, 80)
        except ValueError:
            return url
        host = LOOPBACK if host in ("localhost", "0.0.0.0", "::1") else host
        if found := self.addresses.get((host, port)) or self.addresses.get((host, ANY_PORT)):
            login, at, _ = parts.netloc.rpartition("@")
            there = f"[{found[0]}]" if ":" in found[0] else found[0]
            return parts._replace(netloc=f"{login}{at}{there}:{found[1] or port}").geturl()
        is_private = host.startswith("127.") or host.endswith(_HOST_NAMES)
        return (
            None
            if not self.shares_our_network and (is_private or not {".", ":"} & set(host))
            else url
        )


def _translated(path: Path, pairs: dict[str, str]) -> Path | None:
    """By the longest match, since one mount may lie inside another."""
    path = Path(os.path.normpath(path))
    start = max(filter(path.is_relative_to, pairs), key=len, default=None)
    return None if start is None else pairs[start] / path.relative_to(start)
