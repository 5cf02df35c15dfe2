"""Asks a running gateway over its WebSocket, which takes milliseconds where `openclaw` takes
seconds. It logs in as a local command line does, with the right to read and no other."""

import json
import socket
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import psutil

from notgreen import __version__
from notgreen.access import files, http
from notgreen.access.env_files import read_dotenv
from notgreen.access.shapes import dig
from notgreen.model.errors import Unreadable
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.install import Install
from notgreen.text.wording import one_line

_LOOPBACK = {"127.0.0.1": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::1": "::1", "::": "::1"}
_MAX_FRAME_BYTES = 32_000_000


class TurnedAway(Unreadable):
    """The gateway answered with a refusal, which asking again will not change."""


def ask(scope: Scope, install: Install, gateway: psutil.Process, method: str) -> Any:
    """`gateway` must provably serve the install, since it is given the install's token.

    Raises `Unreadable` with a clause that says why there is no answer.
    """
    from websockets.exceptions import WebSocketException
    from websockets.sync.client import connect

    host, login = _host(install, gateway), _login(scope, install, gateway)
    timeout = scope.config.units.gateway_timeout
    deadline = time.monotonic() + timeout
    try:
        # A socket of our own, so that neither a proxy nor a redirect can lead elsewhere.
        with (
            socket.create_connection((host, install.port), timeout) as own,
            connect(
                f"{'wss' if install.certificate else 'ws'}://localhost:{install.port}",
                ssl=http.trusting(install.certificate) if install.certificate else None,
                sock=own,
                open_timeout=timeout,
                close_timeout=0.5,
                max_size=_MAX_FRAME_BYTES,
            ) as line,
        ):

            def until(wanted: Callable[[Any], bool]) -> Any:
                while True:
                    text = line.recv(max(deadline - time.monotonic(), 0))
                    if wanted(frame := files.parse_json(text, "the gateway's answer")):
                        return frame

            def request(name: str, params: dict[str, Any]) -> Any:
                line.send(json.dumps({"type": "req", "id": name, "method": name, "params": params}))
                return _payload(until(lambda frame: dig(frame, "id") == name))

            until(lambda frame: dig(frame, "event") == "connect.challenge")
            request("connect", _introduction(login))
            return request(method, {})
    except TimeoutError:
        raise Unreadable(f"the gateway gave no answer in {timeout:g} s") from None
    except (OSError, ValueError, WebSocketException) as error:
        raise Unreadable(f"the gateway could not be asked ({one_line(str(error), 80)})") from None


def _host(install: Install, gateway: psutil.Process) -> str:
    with suppress(psutil.Error):
        for each in gateway.net_connections("tcp"):
            listens = each.status == psutil.CONN_LISTEN and each.laddr[1:2] == (install.port,)
            if listens and each.laddr and (host := _LOOPBACK.get(each.laddr[0])):
                return host
    raise Unreadable(f"the gateway does not listen on loopback port {install.port}")


def _login(scope: Scope, install: Install, gateway: psutil.Process) -> dict[str, str]:
    """From the config, or else from the variables that the gateway was given."""
    auth = dig(install.settings, "gateway", "auth")
    env = read_dotenv(install.state_dir / ".env") | scope.env
    with suppress(psutil.Error):
        env |= gateway.environ()
    for kind in ("token", "password"):
        written = dig(auth, kind)
        variable = f"OPENCLAW_GATEWAY_{kind.upper()}"
        if dig(written, "source") == "env":
            variable = str(written.get("id"))
        elif isinstance(written, str) and written.startswith("${"):
            variable, written = written.strip("${}"), None
        secret = written if isinstance(written, str) and written else env.get(variable)
        if secret and dig(auth, "mode") in (None, kind):
            return {kind: secret}
    raise Unreadable("the gateway's config gives no token or password with which to ask it")


def _introduction(login: dict[str, str]) -> dict[str, Any]:
    client = {"displayName": "notgreen", "version": __version__, "platform": sys.platform}
    return {
        "minProtocol": 3,
        "maxProtocol": 4,
        "client": {"id": "cli", "mode": "cli", **client},
        "role": "operator",
        "scopes": ["operator.read"],
        "auth": login,
    }


def _payload(response: Any) -> Any:
    if response.get("ok") is True:
        return response.get("payload")
    reason = one_line(str(dig(response, "error", "message")), 80)
    is_passing = dig(response, "error", "code") == "UNAVAILABLE"
    raise (Unreadable if is_passing else TurnedAway)(f"the gateway refused to say ({reason})")
