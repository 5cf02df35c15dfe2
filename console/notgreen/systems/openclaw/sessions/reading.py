"""Reads one agent's sessions."""

import shlex
from collections.abc import Mapping
from contextlib import suppress

from notgreen.access.shapes import dig
from notgreen.model.errors import Unreadable
from notgreen.model.pages import READ
from notgreen.readings.base import Unjudged
from notgreen.readings.calls import call, call_by_name
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.readings.sessions import Session
from notgreen.systems.openclaw.agents import Agent
from notgreen.systems.openclaw.install import SYSTEM, Install
from notgreen.systems.openclaw.sessions import lifetime, models
from notgreen.systems.openclaw.sessions.compact import Compact
from notgreen.systems.openclaw.sessions.entries import Entry, read_entries
from notgreen.systems.openclaw.sessions.fresh import Fresh
from notgreen.systems.openclaw.sessions.reply_times import Event, add_turns
from notgreen.systems.openclaw.sessions.store import Store, open_store
from notgreen.systems.openclaw.sessions.transcripts import current_transcript
from notgreen.systems.openclaw.sessions.unpin import Unpin
from notgreen.toolkit.sessions.conversations import worth_a_closer_look

_CHARS_PER_TOKEN = 4
_READ_VIEW = "notgreen.systems.openclaw.prompt.page"
_SAVE_STEP_ON = "agents: { defaults: { compaction: { memoryFlush: { enabled: true } } } }"


def read_sessions(scope: Scope, install: Install, agent: Agent) -> Outcome:
    outcome = Outcome()
    with open_store(scope, install, agent) as store:
        entries = read_entries(store)
        sound: dict[str, Entry] = {}
        for key, entry in entries.items():
            if belongs_to_another(install, store, key):
                continue
            if isinstance(entry, Entry):
                sound[key] = entry
            else:
                reason = str(entry)
                outcome.readings.append(
                    Unjudged(
                        pane="sessions", system=SYSTEM, owner=agent.id, subject=key, reason=reason
                    )
                )
        sessions = [_session(install, store, key, sound) for key in sound]
        for session in worth_a_closer_look(sessions, scope.config.sessions):
            entry = sound[session.subject]
            if transcript := current_transcript(store, session.subject, entry):
                with suppress(Unreadable):  # the entry alone is enough to judge by
                    _refine(session, entry, add_turns(session, install, store, transcript))
    for session in sessions:
        _bound_fixed_part(session)
    outcome.readings += sessions
    outcome.examined, outcome.detail = len(outcome.readings), str(store.path)
    return outcome


def belongs_to_another(install: Install, store: Store, key: str) -> bool:
    """`session.store` can put every agent's sessions in one place."""
    moved = dig(install.settings, "session", "store")
    if not isinstance(moved, str) or "{agentId}" in moved:
        return False
    owner = key.split(":")[1] if key.startswith("agent:") else install.default_agent.id
    return owner != store.agent.id


def _session(install: Install, store: Store, key: str, entries: Mapping[str, Entry]) -> Session:
    agent, entry = store.agent, entries[key]
    pin = models.pin_of(install, agent, entry)
    if pin and lifetime.kind_of(key) == "subagent":
        pin.by, pin.given = "its parent", True
    inherited = models.parents_pin(install, agent, entry, entries)
    last_used = entry.model and entry.model_provider and f"{entry.model_provider}/{entry.model}"
    model = pin.model if pin else inherited or last_used or agent.model
    stored_window = int(max(entry.context_tokens or 0, 0))
    report = entry.system_prompt_report
    prompt = report.system_prompt if report else None
    tool_chars = report.tools.schema_chars if report and report.tools else 0
    target = (install.state_dir, install.profile, agent.id, key)
    offers = {"compact": call(Compact, *target)} if entry.session_id else {}
    finished = lifetime.finished(key, entry)
    if entry.session_id and not finished:
        offers["fresh"] = call(Fresh, *target)
    return Session(
        system=SYSTEM,
        owner=agent.id,
        subject=key,
        offers=offers | {"unpin": call(Unpin, *target)} if pin else offers,
        pages={READ: call_by_name(_READ_VIEW, "read_session_prompt", *target)},
        store=str(store.path),
        default_model=agent.model,
        pin=pin,
        parents_pin=inherited,
        tokens=_fresh_tokens(store, entry),
        window=stored_window or models.window_of(install, agent, model),
        fixed_tokens=((prompt.chars if prompt else 0) + tool_chars) // _CHARS_PER_TOKEN,
        bootstrap_chars=prompt.project_context_chars if prompt else 0,
        updated_at=entry.updated_at / 1000 if entry.updated_at else None,
        finished=finished,
        resets_at=lifetime.resets_at(install, key, entry),
        compactions=entry.compaction_count or 0,
        unsaved=_unsaved(entry),
        save_snippet=_SAVE_STEP_ON,
        command=_command(store, key),
    )


def _fresh_tokens(store: Store, entry: Entry) -> int | None:
    if store.db:
        fresh = entry.total_tokens_fresh and entry.total_tokens_version == 1
    else:
        fresh = entry.total_tokens_fresh is not False
    tokens = entry.total_tokens
    return int(tokens) if fresh and tokens is not None and 0 <= tokens < 1e15 else None


def _unsaved(entry: Entry, seen_by_hand: int = 0) -> int:
    """A save step covers the compaction that follows it. One asked for by hand never has one."""
    flush = entry.memory_flush
    saved_at = flush.compaction_count if flush else entry.memory_flush_compaction_count
    covered = 0 if saved_at is None else saved_at + 1
    by_hand = sum(each.reason == "manual" for each in entry.compaction_checkpoints or ())
    return max((entry.compaction_count or 0) - covered - max(by_hand, seen_by_hand), 0)


def _refine(session: Session, entry: Entry, tail: list[Event]) -> None:
    # From 2026.8 on no trigger is recorded, but OpenClaw compacts only a nearly full window.
    sizes = [event.get("tokensBefore") for event in tail if event.get("type") == "compaction"]
    early = (session.window or 0) / 4
    session.unsaved = _unsaved(entry, sum(isinstance(n, int) and 0 < n < early for n in sizes))
    # The first prompt measures the fixed part, unless it is far from the estimate: a long paste.
    first = session.first_turn.prompt_tokens if session.first_turn else None
    if first and session.fixed_tokens < first <= 2 * session.fixed_tokens:
        session.fixed_tokens = first


def _bound_fixed_part(session: Session) -> None:
    """It is estimated from characters, and cannot be more than the prompt that was measured."""
    measured = session.tokens or (session.turns[-1].prompt_tokens if session.turns else None)
    if measured and measured < session.fixed_tokens:
        # Until the next turn, the count after a compaction may be that of the summary alone.
        is_summary = session.compactions and measured < session.fixed_tokens / 4
        session.fixed_tokens = 0 if is_summary else measured


def _command(store: Store, key: str) -> str:
    if store.db:
        literal = key.replace("'", "''")
        query = (
            "SELECT json_remove(entry_json, '$.systemPromptReport', '$.skillsSnapshot')"
            f" FROM session_nodes WHERE session_key = '{literal}'"
        )
        return shlex.join(["sqlite3", "-readonly", str(store.path), query])
    show = ".[$key] | del(.systemPromptReport, .skillsSnapshot)"
    return shlex.join(["jq", "--arg", "key", key, show, str(store.path)])
