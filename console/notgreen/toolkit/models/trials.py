"""The deep probe: one short completion from each model, and on llama.cpp a tool."""

import time
from contextlib import suppress
from typing import Any

from msgspec import Struct

from notgreen.access import http
from notgreen.access.shapes import dig
from notgreen.model.errors import Unreadable
from notgreen.readings.models import Trial
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.text.wording import one_line
from notgreen.toolkit.models.servers import REFUSED_KEY, Endpoint, body_of, list_models

REQUESTS_PER_MODEL = 4
_MESSAGES = [{"role": "user", "content": "Reply with the one word: ready"}]
_TOOL = "notgreen_trial"


class Candidate(Struct, frozen=True):
    key: str
    name: str
    max_tokens: int | None
    tools: bool


def try_models(
    scope: Scope, system: str, owner: str, endpoint: Endpoint, candidates: list[Candidate]
) -> Outcome:
    """One after another: a server that swaps models would thrash on several at once."""
    outcome, limits = Outcome(), scope.config.models
    listing = list_models(scope, system, owner, endpoint)
    if listing.trouble == "loading":
        return outcome
    for candidate in candidates:
        trial = Trial(
            system=system,
            owner=owner,
            subject=candidate.key,
            outcome="failed",
            seconds=0,
            max_tokens=min(candidate.max_tokens or limits.trial_tokens, limits.trial_tokens),
        )
        if listing.trouble in ("silent", "broken"):
            trial.detail = listing.detail
        else:
            _complete(trial, endpoint, candidate.name, limits.trial_timeout)
        if candidate.tools and listing.kind.startswith("llama.cpp") and trial.outcome != "failed":
            with suppress(Unreadable):
                _offer_tools(trial, endpoint, candidate.name, limits.trial_timeout)
        outcome.readings.append(trial)
    outcome.examined = len(candidates)
    return outcome


def _complete(trial: Trial, endpoint: Endpoint, name: str, timeout: float) -> None:
    url, started = f"{endpoint.api}/chat/completions", time.monotonic()
    request = {"model": name, "messages": _MESSAGES}
    try:
        reply = endpoint.ask(url, timeout, request | {"max_tokens": trial.max_tokens})
        if reply.status == 400 and "max_completion_tokens" in reply.text:
            limit = {"max_completion_tokens": trial.max_tokens}
            reply = endpoint.ask(url, timeout, request | limit)
    except Unreadable as error:
        trial.detail = str(error).removeprefix(f"{url}: ")
        return
    finally:
        trial.seconds = round(time.monotonic() - started, 2)
    body = body_of(reply)
    choices = dig(body, "choices")
    if reply.status != 200 or not isinstance(choices, list) or not choices:
        trial.outcome = "locked" if reply.status in REFUSED_KEY and not endpoint.key else "failed"
        trial.detail, trial.quote = f"HTTP {reply.status}", _complaint(reply)
        return
    trial.answered_as = str(dig(body, "model") or "")
    content = str(dig(choices[0], "message", "content") or "").strip()
    # A server that parses no reasoning leaves it in the content.
    if content.startswith("<think>"):
        content = content.partition("</think>")[2].strip()
    ran_out = dig(choices[0], "finish_reason") == "length"
    trial.outcome = "answered" if content else "ran-out" if ran_out else "empty"


def _offer_tools(trial: Trial, endpoint: Endpoint, name: str, timeout: float) -> None:
    """/apply-template fails as a chat request would, and generates nothing."""

    def rendered(pattern: str) -> http.Reply:
        request = {"model": name, "messages": _MESSAGES, "tools": [_tool(pattern)]}
        return endpoint.ask(f"{endpoint.root}/apply-template", timeout, request)

    reply = rendered("^[a-z]+$")
    if reply.status in (400, 500):
        trial.tools, trial.tools_error = "refused", _complaint(reply)
    elif reply.status == 200 and _TOOL not in reply.text:
        trial.tools = "dropped"
    elif reply.status == 200:
        trial.tools = "accepted"
        if (loose := rendered("[a-z]+")).status != 200:
            trial.tools, trial.tools_error = "strict", _complaint(loose)


def _tool(pattern: str) -> dict[str, Any]:
    word = {"type": "string", "pattern": pattern}
    parameters = {"type": "object", "properties": {"word": word}, "required": ["word"]}
    function = {"name": _TOOL, "description": "Takes a word.", "parameters": parameters}
    return {"type": "function", "function": function}


def _complaint(reply: http.Reply) -> str:
    body = body_of(reply)
    said = dig(body, "error", "message") or dig(body, "message") or dig(body, "error")
    return one_line(str(said or reply.text[:2000]))
