"""Asks a server that the user's configs name, within a time and a size."""

import ipaddress
import ssl
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from msgspec import Struct

from notgreen.access.files import parse_json, read_text
from notgreen.model.errors import Unreadable
from notgreen.text.wording import size

# httpx would import click, rich and pygments for a command line of its own: 40 ms and 4 MB.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]

MAX_REPLY_BYTES = 64_000_000
_NO_CHECK_TIME = 0x200000
"""An OpenSSL flag for which the ssl module has no name."""


class NoAnswer(Unreadable):
    """No HTTP reply came. `refused` tells a closed port from silence."""

    refused = False
    untrusted = False
    """Something answered, with a certificate that is not the expected one."""


class Reply(Struct):
    url: str
    status: int
    body: bytes
    headers: dict[str, str]
    seconds: float

    @property
    def text(self) -> str:
        return self.body.decode("utf-8", "replace")

    def json(self) -> Any:
        return parse_json(self.text, self.url)


def request(
    url: str,
    *,
    method: str = "",
    json: object = None,
    headers: Mapping[str, str] | None = None,
    timeout: float = 2.0,
    unix_socket: str | None = None,
    certificate: Path | None = None,
) -> Reply:
    """GET, or POST where there is a body. Redirects and proxies would lead to hosts that no
    config names, so neither is followed."""
    import httpx  # 77 ms, which a read of files alone should not pay

    # Loading the trusted certificates takes 90 ms, and plain HTTP needs none.
    secure = url.lower().startswith("https:")
    tls = trusting(certificate) if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    method = method or ("GET" if json is None else "POST")
    transport = httpx.HTTPTransport(verify=tls, uds=unix_socket)
    started = time.monotonic()  # not sooner: on a busy box, setting up can take seconds
    try:
        with (
            httpx.Client(transport=transport, trust_env=False, timeout=timeout) as client,
            client.stream(method, url, json=json, headers=headers) as response,
        ):
            body, deadline = bytearray(), time.monotonic() + timeout
            for chunk in response.iter_bytes():
                if body and time.monotonic() > deadline:
                    raise httpx.ReadTimeout("the reply trickles")
                body += chunk
                if len(body) > MAX_REPLY_BYTES:
                    raise Unreadable(f"{url}: reply over the limit of {size(MAX_REPLY_BYTES)}")
    except httpx.TimeoutException:
        raise NoAnswer(f"{url}: no answer in {timeout:g}s") from None
    except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.LocalProtocolError, UnicodeError):
        raise Unreadable(f"{url}: not a usable address or header") from None
    except httpx.HTTPError as error:
        refused = "refused" in str(error).lower()
        failure = NoAnswer(f"{url}: {'connection refused' if refused else error}")
        failure.refused, failure.untrusted = refused, "CERTIFICATE_VERIFY_FAILED" in str(error)
        raise failure from None
    elapsed = time.monotonic() - started
    return Reply(url, response.status_code, bytes(body), dict(response.headers), elapsed)


def trusting(certificate: Path | None) -> ssl.SSLContext:
    """Only the first certificate in that file, whatever its names and dates: the rest of a chain
    would vouch for strangers too. With no such file to read, the usual authorities."""
    with suppress(Unreadable, ssl.SSLError):
        leaf, end, _ = ((certificate and read_text(certificate)) or "").partition(ssl.PEM_FOOTER)
        if end:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            context.check_hostname = False
            context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN | _NO_CHECK_TIME
            context.load_verify_locations(cadata=leaf[leaf.rfind(ssl.PEM_HEADER) :] + end)
            return context
    return ssl.create_default_context()


def is_loopback(url: str) -> bool:
    try:
        host = urlsplit(url).hostname or ""
        return host in ("localhost", "0.0.0.0") or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
