"""Reads one agent's conversations with people."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from notgreen.access import files
from notgreen.access.remembered import Remembered
from notgreen.access.shapes import dig
from notgreen.model.errors import Unreadable
from notgreen.readings.base import Reading, Unjudged
from notgreen.readings.chats import Conversation, Turn
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.accounts import DEFAULT
from notgreen.systems.openclaw.agents import Agent
from notgreen.systems.openclaw.calls import TableLog
from notgreen.systems.openclaw.chats import outcomes
from notgreen.systems.openclaw.chats.outcomes import ChatEntry
from notgreen.systems.openclaw.chats.thread import FAILED, Thread, follow, words_of_the_person
from notgreen.systems.openclaw.install import SYSTEM, Install
from notgreen.systems.openclaw.log import read_log
from notgreen.systems.openclaw.sessions.entries import read_entries_as
from notgreen.systems.openclaw.sessions.lifetime import kind_of
from notgreen.systems.openclaw.sessions.models import pinned_model
from notgreen.systems.openclaw.sessions.reading import belongs_to_another
from notgreen.systems.openclaw.sessions.store import Store, open_store
from notgreen.systems.openclaw.sessions.transcripts import current_transcript
from notgreen.toolkit.spend.events import amount
from notgreen.toolkit.spend.file_log import FileLog
from notgreen.toolkit.spend.ledger import Log

_NO_PERSON = re.compile(
    r"cron|subagent|hook|boot|temp|openai|openresponses|internal.*|dreaming.*|skill-workshop.*"
)
_SIDE_RUN = re.compile(r":heartbeat$|:active-memory:|:model-run-")
_LOG_BYTES = 1_000_000


def read_conversations(scope: Scope, install: Install, agent: Agent) -> Outcome:
    now = scope.now or time.time()
    since, until = now - scope.config.chats.active_within, scope.now or float("inf")
    memory = Remembered(scope, "chats", f"threads {agent.folder}", dict[str, Thread])
    known = memory.recall() or {}
    chats: dict[str, tuple[ChatEntry, Thread, list[str]]] = {}
    readings: list[Reading] = []
    with open_store(scope, install, agent) as store:
        for key, entry in read_entries_as(store, ChatEntry).items():
            if not _is_with_a_person(install, store, key):
                continue
            try:
                if isinstance(entry, Unreadable):
                    raise entry
                if (entry.updated_at or now * 1000) >= since * 1000 and not (
                    entry.archived_at or entry.spawned_by
                ):
                    chats[key] = entry, *_thread(store, key, entry, known.get(key), since, until)
            except Unreadable as error:
                readings.append(
                    Unjudged(
                        pane="chats", system=SYSTEM, owner=agent.id, subject=key, reason=str(error)
                    )
                )
    _note_sending(scope, install, [(key, *chat[:2]) for key, chat in chats.items()], now)
    for key, (entry, thread, said) in chats.items():
        if turn := outcomes.last_turn(entry, thread, said):
            readings.append(_conversation(install, store, key, entry, thread, turn))
    if chats or known:
        memory.keep({key: thread for key, (_, thread, _) in chats.items()})
    return Outcome(readings=readings, examined=len(readings), detail=str(store.path))


def _is_with_a_person(install: Install, store: Store, key: str) -> bool:
    by_itself = _NO_PERSON.fullmatch(kind_of(key)) or _SIDE_RUN.search(key)
    return not by_itself and not belongs_to_another(install, store, key)


def _thread(
    store: Store, key: str, entry: ChatEntry, known: Thread | None, since: float, until: float
) -> tuple[Thread, list[str]]:
    """With the person's words where the entry has an error, which may repeat them."""
    with _opened(store, key, entry) as log:
        if log is None:
            return Thread(), []
        is_same = known and known.session == entry.session_id
        thread = follow(log, known if is_same else None, since, until)
        thread.session = entry.session_id or ""
        return thread, words_of_the_person(log, thread) if entry.last_run_error else []


@contextmanager
def _opened(store: Store, key: str, entry: ChatEntry) -> Iterator[Log | None]:
    transcript = current_transcript(store, key, entry)
    if transcript and store.db:
        query = "SELECT max(seq) FROM transcript_events WHERE session_id = ?"
        last = store.db.value(query, [transcript.session_id])
        yield None if last is None else TableLog(store, transcript.session_id, int(amount(last)), 0)
    elif transcript and files.status(transcript.path, watch=False):
        with files.opened(transcript.path) as file:
            yield FileLog(file)
    else:
        yield None


def _note_sending(
    scope: Scope, install: Install, chats: list[tuple[str, ChatEntry, Thread]], now: float
) -> None:
    unsure = [
        (key, entry, thread, turn.received)
        for key, entry, thread in chats
        if (turn := thread.turn) and turn.written and entry.route("to")
        if entry.pending_final_delivery or not turn.sent
        if thread.looked_in_log < turn.written + outcomes.SENDS_WITHIN
    ]
    if not unsure:
        return
    with suppress(Unreadable):  # the entry alone is enough to judge by
        since = min(received for *_, received in unsure)
        words = outcomes.SENT, outcomes.NOT_SENT, outcomes.KEPT_PRIVATE
        lines = read_log(scope, install, since=since, containing=words, max_bytes=_LOG_BYTES)
        for key, entry, thread, _ in unsure:
            outcomes.note_sending(key, thread, entry, lines)
            thread.looked_in_log = now


def _conversation(
    install: Install, store: Store, key: str, entry: ChatEntry, thread: Thread, turn: Turn
) -> Conversation:
    channel, to = entry.route("channel"), entry.route("to")
    is_next = thread.turn and thread.turn.received != turn.received
    before = thread.failed_before + bool(is_next and thread.turn and thread.turn.stage in FAILED)
    replies, notice = thread.replies, entry.pending_delivery_notice
    if not thread.is_command and outcomes.is_kept_private(entry, turn, install.settings):
        turn.stage, replies = "silent", [at for at in replies if at != turn.written]
    # In a session that people share, an answer to one leaves another's loss as it was.
    is_anothers = turn.stage == "answered" and dig(notice, "state") == "owed"
    model = pinned_model(install, store.agent, entry) or store.agent.model
    return Conversation(
        system=SYSTEM,
        owner=store.agent.id,
        subject=key,
        channel=channel,
        account=entry.route("accountId") or DEFAULT,
        address=outcomes.address_of(channel, to),
        gateway_id=install.gateway_id,
        says=entry.status or "",
        turn=turn,
        failed_turns=before + 1 if turn.stage in FAILED else before * (turn.stage == "working"),
        replies=replies,
        models=[model] if model else [],
        lost_ids=entry.lost_ids if turn.stage != "answered" else [],
        lost_at=None if is_anothers else amount(dig(notice, "createdAt")) / 1000 or None,
        store=str(store.path),
    )
