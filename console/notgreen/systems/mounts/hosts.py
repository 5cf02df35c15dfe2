"""Asks the server behind a bad network mount whether it is still there."""

import ipaddress
import re
import socket
import threading
import time

from notgreen.readings.mounts import HostCheck
from notgreen.systems.mounts.table import option
from notgreen.systems.mounts.targets import Target

_PORTS = {
    **dict.fromkeys(("nfs", "nfs4"), 2049),
    **dict.fromkeys(("cifs", "smb3", "smbfs"), 445),
    "afpfs": 548,
    "sshfs": 22,
    "glusterfs": 24007,
}
_SERVER = re.compile(
    r"(?:\w+#)?(?://)?(?:[^@/]+@)?(?:\[(?P<literal>[\w:.%]+)\]|(?P<name>[\w.-]+))[:/]"
)


def server_of(target: Target) -> tuple[str, int] | None:
    """None unless it surely names a host: in rclone's `backup:/photos`, `backup` is not one."""
    described = target.entry or target.listed
    if not described or not (match := _SERVER.match(described.device)):
        return None
    options = [*described.options, *(target.listed.options if target.listed else ())]
    host = option(options, "addr") or match["literal"] or match["name"]
    protocol = described.device.partition("#")[0] if described.type == "fuse" else described.type
    usual = _PORTS.get(protocol.removeprefix("fuse."))
    if usual is None and not _is_address(host):
        return None
    port = option(options, "port")
    is_given = port.isdecimal() and 0 < int(port) < 65536
    return host, int(port) if is_given else usual or _PORTS["sshfs"]


def check_host(target: Target, timeout: float) -> HostCheck | None:
    if not (server := server_of(target)):
        return None
    check = HostCheck(host=server[0], port=server[1], result="unresolved")
    # A name lookup takes no time-out. A worker that is left with a thread ends after this read.
    knock = threading.Thread(target=_knock, args=(check, timeout), daemon=True)
    knock.start()
    knock.join(timeout)
    return HostCheck(host=check.host, port=check.port, result=check.result, ms=check.ms)


def _knock(check: HostCheck, timeout: float) -> None:
    try:
        addresses = socket.getaddrinfo(check.host.encode(), check.port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return
    check.result = "silent"
    for family, kind, _, _, address in addresses:
        began = time.monotonic()
        try:
            with socket.socket(family, kind) as connection:
                connection.settimeout(timeout / len(addresses))
                connection.connect(address)
            check.result = "open"
        except ConnectionRefusedError:
            check.result = "closed"
        except OSError:
            continue
        check.ms = (time.monotonic() - began) * 1000
        if check.result == "open":
            return


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True
