"""The deep check: one short completion from each model, and whether it takes a tool."""

import time
from contextlib import suppress
from typing import Any

from msgspec import Struct

from notgreen.access import http
from notgreen.access.shapes import dig
from notgreen.model.errors import Unreadable
from notgreen.readings.models import Listing, Trial, ollama_name
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.text.wording import one_line
from notgreen.toolkit.models.endpoints import REFUSED_KEY, Endpoint, body_of
from notgreen.toolkit.models.ollama import chat_request
from notgreen.toolkit.models.servers import list_models

REQUESTS_PER_MODEL = 4
_MESSAGES = [{"role": "user", "content": "Reply with the one word: ready"}]
_LOADING_ON_DEMAND = ("Ollama", "LM Studio", "llama.cpp router")
_TOOL = "notgreen_trial"


class Candidate(Struct, frozen=True):
    key: str
    name: str
    max_tokens: int | None
    tools: bool
    ollama_options: tuple[tuple[str, int], ...] = ()


def try_models(
    scope: Scope, system: str, owner: str, endpoint: Endpoint, candidates: list[Candidate]
) -> Outcome:
    """One after another: a server that swaps models would thrash on several at once."""
    outcome, limits = Outcome(), scope.config.models
    in_use = [candidate.name for candidate in candidates]
    listing = list_models(scope, system, owner, endpoint, in_use)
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
            _complete(trial, endpoint, listing, candidate, limits.trial_timeout)
        if listing.kind in _LOADING_ON_DEMAND and trial.outcome != "failed":
            listing = trial.listing_after = list_models(scope, system, owner, endpoint, in_use)
        if candidate.tools and listing.kind.startswith("llama.cpp") and trial.outcome != "failed":
            with suppress(Unreadable):
                _offer_tools(trial, endpoint, candidate.name, limits.trial_timeout)
        outcome.readings.append(trial)
    outcome.examined = len(candidates)
    return outcome


def _complete(
    trial: Trial, endpoint: Endpoint, listing: Listing, candidate: Candidate, timeout: float
) -> None:
    started = time.monotonic()
    try:
        if listing.kind == "Ollama":
            reply = _ask_ollama(endpoint, listing, candidate, trial.max_tokens, timeout)
        else:
            reply = _ask(endpoint, candidate.name, trial.max_tokens, timeout)
    except Unreadable as error:
        trial.detail = str(error).partition(": ")[2] or str(error)
        return
    finally:
        trial.seconds = round(time.monotonic() - started, 2)
    body = body_of(reply)
    choices = dig(body, "choices")
    answer = choices[0] if isinstance(choices, list) and choices else body
    if reply.status != 200 or dig(answer, "message") is None:
        trial.outcome = "locked" if reply.status in REFUSED_KEY and not endpoint.key else "failed"
        trial.detail, trial.quote = f"HTTP {reply.status}", _complaint(reply)
        return
    trial.answered_as = str(dig(body, "model") or "")
    content = str(dig(answer, "message", "content") or "").strip()
    # A server that parses no reasoning leaves it in the content.
    if content.startswith("<think>"):
        content = content.partition("</think>")[2].strip()
    ran_out = "length" in (answer.get("finish_reason"), answer.get("done_reason"))
    trial.outcome = "answered" if content else "ran-out" if ran_out else "empty"


def _ask(endpoint: Endpoint, name: str, max_tokens: int, timeout: float) -> http.Reply:
    url, request = f"{endpoint.api}/chat/completions", {"model": name, "messages": _MESSAGES}
    reply = endpoint.ask(url, timeout, request | {"max_tokens": max_tokens})
    if reply.status == 400 and "max_completion_tokens" in reply.text:
        return endpoint.ask(url, timeout, request | {"max_completion_tokens": max_tokens})
    return reply


def _ask_ollama(
    endpoint: Endpoint, listing: Listing, candidate: Candidate, max_tokens: int, timeout: float
) -> http.Reply:
    """Its OpenAI-style route takes no context size, so it would reload the model with another."""
    name = ollama_name(candidate.name)
    served = next((each for each in listing.models if ollama_name(each.name) == name), None)
    options = dict(candidate.ollama_options) | {"num_predict": max_tokens}
    request = chat_request(candidate.name, served, options) | {"messages": _MESSAGES}
    reply = endpoint.ask(f"{endpoint.root}/api/chat", timeout, request)
    if reply.status == 404 and served:  # a proxy that passes on only some of its routes
        return _ask(endpoint, candidate.name, max_tokens, timeout)
    return reply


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
