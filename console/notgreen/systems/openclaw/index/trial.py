"""Makes real embedding calls, the only way to see a provider's refusal."""

import base64
import random
import re
from contextlib import suppress
from urllib.parse import urlsplit

from notgreen.access import http
from notgreen.access.shapes import dig
from notgreen.model.errors import Absent, Unreadable
from notgreen.model.fixes import FixFailed, Refused
from notgreen.readings.index import EmbeddingTrial
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.agents import Agent
from notgreen.systems.openclaw.index.settings import Search, search_of, why_off
from notgreen.systems.openclaw.index.store import Identity, read_store
from notgreen.systems.openclaw.install import SYSTEM, Install
from notgreen.systems.openclaw.program import OpenClaw, shown
from notgreen.text.wording import one_line

STATUS_SECONDS = 240.0
"""OpenClaw retries a 429 for over a minute before it reports one."""
_CHARS_PER_TOKEN = 4
"""OpenClaw's own estimate when it cuts a note into chunks."""
_STANDS_FOR_A_KEY = re.compile(r"[A-Z][A-Z0-9_]*|.*\$\{.*")


def try_embedding(scope: Scope, install: Install, agent: Agent) -> Outcome:
    search = search_of(install, agent)
    if why_off(install, search) or search.provider == "none":
        raise Absent("it uses no embeddings")
    trial = EmbeddingTrial(system=SYSTEM, owner=agent.id, subject="memory", asked="")
    headers, url = _headers(search), _url(search)
    if url and headers is not None and not (scope.foreign and _is_its_own_loopback(scope, url)):
        identity = None
        with suppress(Unreadable):  # its own row reports that
            identity = read_store(scope, install, agent).identity
        chunk_chars = (identity or Identity()).chunk_tokens * _CHARS_PER_TOKEN
        timeout = scope.config.index.timeout
        trial.asked = url
        trial.status, trial.error = _embed(url, headers, search.model, "ping", timeout)
        if not trial.error:
            trial.dense_chars = chunk_chars
            status, error = _embed(url, headers, search.model, _dense(chunk_chars), timeout)
            if status == 429:  # a limit on calls says nothing of the text
                trial.status, trial.error = status, error
            else:
                trial.dense_error = error
    else:
        _ask_openclaw(scope, install, agent, trial)
    return Outcome(readings=[trial], examined=2 if trial.dense_chars else 1)


def _is_its_own_loopback(scope: Scope, url: str) -> bool:
    return bool(scope.command_prefix or (scope.place and not scope.owner)) and http.is_loopback(url)


def _url(search: Search) -> str:
    """Empty unless the config names a server that speaks OpenAI's protocol."""
    base = search.remote.get("baseUrl")
    if search.provider not in ("openai", "openai-compatible") or not search.model:
        return ""
    if not isinstance(base, str) or "${" in base:
        return ""
    parts = urlsplit(base.strip())
    return parts._replace(path=parts.path.rstrip("/") + "/embeddings").geturl()


def _headers(search: Search) -> dict[str, str] | None:
    """None where the key is kept somewhere that only OpenClaw can look."""
    key, extra = search.remote.get("apiKey"), search.remote.get("headers") or {}
    if (key is None and search.provider == "openai") or not isinstance(extra, dict):
        return None
    if key is not None and (not isinstance(key, str) or _STANDS_FOR_A_KEY.fullmatch(key)):
        return None
    if not all(isinstance(value, str) and "${" not in value for value in extra.values()):
        return None
    bearer = {"authorization": f"Bearer {key}"} if key else {}
    return bearer | {name.lower(): value for name, value in extra.items()}


def _embed(
    url: str, headers: dict[str, str], model: str, text: str, timeout: float
) -> tuple[int | None, str]:
    """The HTTP status of a refusal, and what went wrong."""
    asked = {"model": model, "input": [text]}
    try:
        reply = http.request(url, json=asked, headers=headers, timeout=timeout)
    except http.NoAnswer as error:
        return None, str(error)
    if reply.status != 200:
        return reply.status, one_line(f"HTTP {reply.status}: {reply.text}")
    with suppress(Unreadable, LookupError, TypeError):
        if reply.json()["data"][0]["embedding"]:
            return None, ""
    return None, "the reply holds no vector"


def _dense(length: int) -> str:
    """Like a signed link pasted into a note: one unbroken run that tokenises badly."""
    noise = base64.urlsafe_b64encode(random.Random(0).randbytes(min(length, 100_000))).decode()
    return f"https://example.invalid/callback?state={noise}"[:length]


def _ask_openclaw(scope: Scope, install: Install, agent: Agent, trial: EmbeddingTrial) -> None:
    arguments = ("memory", "status", "--deep", "--json", "--agent", agent.id)
    trial.asked = shown(install, *arguments)
    try:
        reply = OpenClaw(scope, install).json(*arguments, timeout=STATUS_SECONDS)
    except Refused as error:
        raise Absent(f"its embedding provider cannot be asked: {error}") from None
    except FixFailed as error:
        raise Unreadable(str(error)) from None
    probe = dig(reply[0], "embeddingProbe") if isinstance(reply, list) and reply else None
    if not isinstance(dig(probe, "ok"), bool):
        raise Unreadable(f"{trial.asked}: unknown format (no embeddingProbe)")
    if not dig(probe, "ok"):
        trial.error = one_line(str(dig(probe, "error") or "no reason was given"))
        if status := re.search(r"failed: (?:HTTP )?([45]\d\d)\b", trial.error):
            trial.status = int(status[1])
