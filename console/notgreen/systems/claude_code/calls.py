"""Claude Code's model calls, from the transcripts of its sessions and their sub-agents."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from notgreen.access import files, tracking
from notgreen.access.shapes import dig
from notgreen.model.errors import Unreadable
from notgreen.readings.model_calls import Billing, ModelCall
from notgreen.readings.scope import Scope
from notgreen.systems.claude_code.costs import note_totals, settle
from notgreen.systems.claude_code.install import Install, owner_of_slug
from notgreen.text.redaction import secrets_in
from notgreen.toolkit.spend.book import Bookmark, call_id
from notgreen.toolkit.spend.events import Event, amount, name_in, short_error, usage_in, written_at
from notgreen.toolkit.spend.file_log import read_file
from notgreen.toolkit.spend.ledger import Calls, Ledger

_NO_MODEL = "<synthetic>"


def model_calls(scope: Scope, install: Install, *, with_side_calls: bool = False) -> Calls:
    """A call's `session` is the project's name, a slash and the session's id. Nothing is watched:
    transcripts change at every step. Of side calls, only tokens and cost are known."""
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
    sessions = [mark for mark in ledger.bookmarks.values() if mark.kind == "chat"]
    side_calls = settle(found.calls, sessions, ledger.since)
    if with_side_calls:
        made = [call for call in side_calls if call.at <= (scope.now or call.at)]
        found.calls = sorted(found.calls + made, key=lambda call: call.at)
    return found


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
    mark.latest = max(mark.latest, at or 0)
    if not mark.asking and (kind == "assistant" or row.get("subtype") == "compact_boundary"):
        mark.forked = True
    if kind == "api-request-route":
        mark.billing = _billing(row)
    elif kind == "api-request":
        mark.asking = True
        mark.model = name_in(dig(row, "params", "model")) or mark.model
    elif kind == "cost-state":
        note_totals(row, mark)
    elif kind == "user" and not any(dig(part, "type") == "tool_result" for part in parts):
        mark.turn = at or mark.turn
    if kind != "assistant" or at is None:
        return None
    usage = usage_in(row, "input_tokens", "output_tokens")
    model = name_in(dig(row, "message", "model"))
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
    return "subscription" if route.get("credential") == "login" else "metered"
