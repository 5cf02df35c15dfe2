"""Claude Code's model calls, from the transcripts of its sessions and their sub-agents."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from notgreen.access import files, tracking
from notgreen.access.shapes import dig
from notgreen.model.errors import Unreadable
from notgreen.readings.model_calls import Billing, ModelCall
from notgreen.readings.scope import Scope
from notgreen.systems.claude_code.install import Install, owner_of_slug
from notgreen.text.redaction import secrets_in
from notgreen.toolkit.spend.book import Bookmark, call_id
from notgreen.toolkit.spend.events import Event, amount, name_in, short_error, written_at
from notgreen.toolkit.spend.file_log import read_file
from notgreen.toolkit.spend.ledger import Calls, Ledger

_NO_MODEL = "<synthetic>"


def model_calls(scope: Scope, install: Install) -> Calls:
    """A call's `session` is the project's name, a slash and the session's id. Nothing is watched:
    transcripts change at every step."""
    projects, settings = install.folder / "projects", None
    with tracking.unwatched():
        with suppress(Unreadable):
            settings = files.read_json(install.folder / "settings.json")
        ledger = Ledger(scope, projects, partial(_call_in, secrets=secrets_in(settings)))
        for folder in filter(Path.is_dir, files.list_dir(projects)):
            with ledger.despite_trouble(float("inf")):
                for path in files.list_dir(folder):
                    _read_session(ledger, path)
    found = ledger.close()
    sessions = {m.session: m for m in ledger.bookmarks.values() if m.kind == "chat"}
    return replace(found, calls=[_settled(c, sessions.get(c.session)) for c in found.calls])


def _read_session(ledger: Ledger, path: Path) -> None:
    """`path` is a session's transcript, or the folder beside it that holds its sub-agents'."""
    project = path.parent
    mark = Bookmark(session=name_in(f"{owner_of_slug(project.name)[-150:]}/{path.stem}"))
    paths: Iterable[Path] = [path]
    if path.suffix != ".jsonl":
        paths, mark.kind = path.glob("subagents/**/*.jsonl"), "other"
    for each in paths:
        name = name_in(str(each.relative_to(project.parent))[-200:])
        read_file(ledger, each, name, lambda: mark)


def _call_in(row: Event, mark: Bookmark, secrets: Iterable[str]) -> ModelCall | None:
    kind, at, content = row.get("type"), written_at(row), dig(row, "message", "content")
    parts = content if isinstance(content, list) else []
    if kind == "api-request-route":
        mark.billing = _billing(row)
    elif kind == "api-request":
        mark.asking = True
        mark.model = name_in(dig(row, "params", "model")) or mark.model
    elif kind == "cost-state":
        mark.rates = _rates(row)
    elif kind == "user" and not any(dig(part, "type") == "tool_result" for part in parts):
        mark.turn = at or mark.turn
    if kind != "assistant" or at is None:
        return None
    usage, model = dig(row, "message", "usage"), name_in(dig(row, "message", "model"))
    failed = row.get("isApiErrorMessage") is True
    if model != _NO_MODEL:
        mark.model = model
    elif not failed:
        return None
    call = ModelCall(
        id=call_id(dig(row, "message", "id") or row.get("uuid") or at),
        at=at,
        model=(failed and name_in(row.get("requestedModel"))) or mark.model,
        provider="anthropic",
        session=mark.session,
        kind=mark.kind,
        turn=mark.turn,
        input=int(amount(dig(usage, "input_tokens"))),
        output=int(amount(dig(usage, "output_tokens"))),
        cache_read=int(amount(dig(usage, "cache_read_input_tokens"))),
        cache_write=int(amount(dig(usage, "cache_creation_input_tokens"))),
        cache_write_1h=int(amount(dig(usage, "cache_creation", "ephemeral_1h_input_tokens"))),
        billing=mark.billing,
        uses_tool=dig(row, "message", "stop_reason") == "tool_use",
        copied=not mark.asking,
    )
    if failed:
        text = " ".join(str(dig(part, "text") or "") for part in parts)
        call.outcome, call.status = "error", int(amount(row.get("apiErrorStatus"))) or None
        call.error = short_error(f"{name_in(row.get('error')) or 'error'}: {text}", secrets)
    elif not content:
        call.outcome = "empty"
    return call


def _billing(route: Event) -> Billing:
    return "subscription" if route.get("credential") in ("oauth", "subscription") else "metered"


def _rates(totals: Event) -> dict[str, float]:
    """Dollars for each unit of `_weight`. For a model that it does not know, it guesses a cost."""
    by_model, rates = totals.get("modelUsage"), {}
    if isinstance(by_model, dict) and not totals.get("hasUnknownModelCost"):
        for model, used in by_model.items():
            total = ModelCall(
                at=0,
                model=name_in(model).partition("[")[0],
                input=int(amount(dig(used, "inputTokens"))),
                output=int(amount(dig(used, "outputTokens"))),
                cache_read=int(amount(dig(used, "cacheReadInputTokens"))),
                cache_write=int(amount(dig(used, "cacheCreationInputTokens"))),
                cache_write_1h=int(amount(dig(used, "cacheCreationEphemeral1hInputTokens"))),
            )
            if total.tokens and (cost := amount(dig(used, "costUSD"))):
                rates[total.model] = cost / _weight(total)
    return rates


def _weight(call: ModelCall) -> float:
    """Shares a session's recorded cost among its calls, by the usual ratios between prices."""
    cached = 0.1 * call.cache_read + 1.25 * call.cache_write + 0.75 * call.cache_write_1h
    return call.input + 5 * call.output + cached


def _settled(call: ModelCall, session: Bookmark | None) -> ModelCall:
    """With what only the session's own transcript tells, at its start and at its end."""
    if session is None:
        return call
    rate = session.rates.get(call.model)
    cost = rate * _weight(call) if rate else None
    return replace(call, billing=call.billing or session.billing, cost=cost)
