"""Which transcript events are model calls, and what each was made for."""

import re
from collections.abc import Iterable

from notgreen.access.shapes import dig
from notgreen.readings.model_calls import Kind, ModelCall
from notgreen.systems.openclaw.sessions.transcripts import text_of
from notgreen.toolkit.spend.book import Bookmark, call_id
from notgreen.toolkit.spend.events import Event, amount, name_in, short_error, usage_in, written_at

_JOB_IN_KEY = re.compile(r"(?:agent:[^:]+:)?cron:([^:]+)")
_JOB_IN_PROMPT = re.compile(r"\[cron:([\w-]+) ")
_HEARTBEAT_PROMPT = re.compile(r"^(\[OpenClaw heartbeat|Read HEARTBEAT\.md if)", re.MULTILINE)
_STATUS = re.compile(r"(?:^|\b(?:HTTP|status(?: code)?:?) |\()([45]\d\d)\b")
_SUBSCRIPTION_APIS = ("openai-codex-responses", "openai-chatgpt-responses")
_ALL_IS_WELL = "HEARTBEAT_OK"
_LONGEST_REMARK = 300


def bookmark_for(key: object) -> Bookmark:
    mark = Bookmark(session=name_in(key).partition(":run:")[0])
    mark.kind, mark.job = _purpose({}, mark)
    return mark


def call_in(event: Event, mark: Bookmark, secrets: Iterable[str]) -> ModelCall | None:
    message, at = event.get("message"), written_at(event)
    if event.get("type") == "session" and event.get("parentSession"):
        mark.began = at or 0
    if not isinstance(message, dict) or at is None:
        return None
    if message.get("role") == "user":
        mark.turn, (mark.kind, mark.job) = at, _purpose(event, mark)
    # The provider `openclaw` marks the gateway's own copies of what it delivered.
    provider, model = name_in(message.get("provider")), name_in(message.get("model"))
    if message.get("role") != "assistant" or provider == "openclaw" or not model:
        return None
    usage, content = usage_in(event, "input", "output", "totalTokens"), message.get("content")
    parts = content if isinstance(content, list) else []
    text = text_of(event).strip()
    call = ModelCall(
        # Some servers give every response the same id. A fork copies the time too.
        id=call_id(message.get("responseId") or event.get("id"), at),
        at=at,
        model=f"{provider}/{model}" if provider else model,
        provider=provider,
        session=mark.session,
        kind=mark.kind,
        job=mark.job,
        turn=mark.turn,
        input=int(amount(dig(usage, "input"))),
        output=int(amount(dig(usage, "output"))),
        cache_read=int(amount(dig(usage, "cacheRead"))),
        cache_write=int(amount(dig(usage, "cacheWrite"))),
        cost=amount(dig(usage, "cost", "total")) or None,  # a model with no price records 0
        uses_tool=any(dig(part, "type") == "toolCall" for part in parts),
        sends=any(map(_sends, parts)),
        silent=_says_nothing(text) or any(map(_declines, parts)),
        copied=at < mark.began,
    )
    if dig(usage, "cost", "totalOrigin") == "provider-billed":
        call.cost, call.billing = call.cost or 0.0, "metered"
    elif message.get("api") in _SUBSCRIPTION_APIS:
        call.billing = "subscription"
    if message.get("stopReason") == "error":
        error = str(message.get("errorMessage") or "")
        status = _STATUS.search(error) or _STATUS.match(str(message.get("errorCode")))
        call.outcome, call.error = "error", short_error(error, secrets)
        call.status = int(status[1]) if status else None
    elif message.get("stopReason") == "aborted":
        call.outcome = "aborted"
    elif not text and not call.uses_tool:
        call.outcome = "empty"
    return call


def _sends(part: object) -> bool:
    tool, arguments = dig(part, "name"), dig(part, "arguments")
    if tool == "heartbeat_respond":
        return dig(arguments, "notify") is True
    return tool == "message" and dig(arguments, "action") not in ("read", "search")


def _declines(part: object) -> bool:
    return dig(part, "name") == "heartbeat_respond" and not _sends(part)


def _says_nothing(text: str) -> bool:
    """OpenClaw also withholds a short remark before or after a heartbeat's all-clear."""
    bare = text.strip("*`. ")
    remark = bare.removeprefix(_ALL_IS_WELL).removesuffix(_ALL_IS_WELL)
    return bare == "NO_REPLY" or (remark != bare and len(remark) <= _LONGEST_REMARK)


def _purpose(prompt: Event, mark: Bookmark) -> tuple[Kind, str]:
    """Recent releases record where a prompt came from. Older ones tell only by its wording."""
    origin, text = dig(prompt, "message", "provenance"), text_of(prompt)
    named = _JOB_IN_KEY.match(mark.session) or _JOB_IN_PROMPT.match(text)
    if job := name_in(dig(origin, "jobId")) or (named[1] if named else ""):
        return "job", job
    if dig(origin, "sourceTool") == "cron":
        return "job", ""
    if (
        dig(origin, "sourceTool") == "heartbeat"
        or mark.session.endswith(":heartbeat")
        or (not origin and _HEARTBEAT_PROMPT.search(text))
    ):
        return "heartbeat", ""
    by_itself = dig(origin, "kind") in ("internal_system", "inter_session")
    return "other" if by_itself or ":subagent:" in mark.session else "chat", ""
