"""A model server's address and key, and what the readers of its replies share."""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from msgspec import Struct

from notgreen.access import http, tracking
from notgreen.access.shapes import dig
from notgreen.model.errors import Unreadable

REFUSED_KEY = (401, 403)


class Endpoint(Struct, frozen=True):
    url: str
    key: str = ""
    headers: tuple[tuple[str, str], ...] = ()

    @property
    def api(self) -> str:
        """Where the OpenAI-style routes are."""
        base = self.url.strip().rstrip("/").removesuffix("/chat/completions")
        return base if base.count("/") > 2 else f"{base}/v1"

    @property
    def root(self) -> str:
        return self.api.removesuffix("/v1")

    @property
    def address(self) -> str:
        """One spelling for each server, with no password in it."""
        plain = re.sub(r"(?<=//)[^/]*@", "", self.root).lower()
        return re.sub(r"(?<=//)(localhost|0\.0\.0\.0)(?=[:/]|$)", "127.0.0.1", plain)

    @property
    def host(self) -> str:
        with suppress(ValueError):
            return urlsplit(self.address).hostname or ""
        return ""

    def ask(self, url: str, timeout: float, body: object = None) -> http.Reply:
        tracking.hide([self.key])
        bearer = {"authorization": f"Bearer {self.key}"} if self.key else {}
        headers = bearer | {name.lower(): value for name, value in self.headers}
        return http.request(url, json=body, headers=headers, timeout=timeout)

    def detail(self, path: str, timeout: float, body: object = None) -> tuple[int, Any]:
        """For a server that has just answered, where a failure costs only detail."""
        with suppress(Unreadable):
            reply = self.ask(self.root + path, timeout, body)
            return reply.status, body_of(reply)
        return 0, None


def body_of(reply: http.Reply) -> Any:
    with suppress(Unreadable):
        return reply.json()
    return None


def positive(value: object) -> int | None:
    return int(str(value)) or None if str(value).isdecimal() else None


def named(entries: object, key: str) -> list[dict[str, Any]]:
    listed = entries if isinstance(entries, list) else []
    return [entry for entry in listed if isinstance(dig(entry, key), str)]
