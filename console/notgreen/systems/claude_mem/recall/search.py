"""Asks a canary's question of claude-mem's worker, by the route that its search tool takes."""

import shlex
from typing import Any
from urllib.parse import urlencode

from msgspec import Struct

from notgreen.access import http
from notgreen.access.shapes import shaped
from notgreen.access.sqlite import database
from notgreen.config.recall import Canary
from notgreen.model.errors import Unreadable
from notgreen.model.pages import Page
from notgreen.readings.scope import Scope
from notgreen.systems.claude_mem.install import load_install
from notgreen.systems.claude_mem.records import KINDS
from notgreen.systems.claude_mem.worker import find_worker
from notgreen.text.wording import one_line
from notgreen.toolkit.recall.hits_page import TIMEOUT, hits_page
from notgreen.toolkit.recall.searching import Found, Hit, hits_wanted


class _Results(Struct):
    observations: list[dict[str, Any]]
    """Best first. The other two are by date."""
    sessions: list[dict[str, Any]] = []
    prompts: list[dict[str, Any]] = []


def search(scope: Scope, canary: Canary) -> Found:
    asked = {"query": canary.ask, "format": "json", "limit": hits_wanted(canary)}
    asked |= {"project": canary.project} if canary.project else {}
    return _ask(scope, asked, canary.timeout)


def search_page(scope: Scope, question: str) -> Page:
    found = _ask(scope, {"query": question, "format": "json"}, TIMEOUT)
    note = "Observations are best first, and the rest newest first. claude-mem gives no scores."
    return hits_page(question, found, note)


def _ask(scope: Scope, asked: dict[str, Any], timeout: float) -> Found:
    install = load_install(scope)
    worker = find_worker(scope, install)
    if not worker.in_sight:
        raise Unreadable(f"no worker on port {worker.port} is known to use {install.data_dir}")
    url = f"{worker.url}/api/search?{urlencode(asked)}"
    command = shlex.join(["curl", "-sS", url])
    reply = http.request(url, timeout=timeout)
    if reply.status != 200:
        return Found(failure=f"HTTP {reply.status}: {one_line(reply.text)}", command=command)
    results = shaped(reply.json(), _Results, "claude-mem's search")
    lists = results.observations, results.sessions, results.prompts
    hits = [
        Hit(
            f"{kind.noun} {row.get('id')} of {row.get('project')}",
            "\n".join([str(row.get("project") or ""), kind.text_of(row)]),
        )
        for kind, rows in zip(KINDS, lists, strict=True)
        for row in rows
    ]
    return Found(hits=hits, command=command)


def records(scope: Scope, canary: Canary) -> int:
    """The observations that the search chooses from."""
    with database(load_install(scope).database) as store:
        counting = "SELECT count(*) FROM observations WHERE ? IN ('', project)"
        return int(store.value(counting, [canary.project]))
