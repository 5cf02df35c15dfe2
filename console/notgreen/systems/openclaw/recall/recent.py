"""The newest part of an agent's transcripts, at a cost that does not grow with their size."""

from notgreen.access import files
from notgreen.systems.openclaw.sessions.store import Store
from notgreen.systems.openclaw.sessions.transcripts import Transcript, all_transcripts, last_lines

MAX_BYTES = 24_000_000
MAX_TRANSCRIPTS = 1000
_MAX_EVENTS = 50_000
_UNATTENDED = (":cron:", ":subagent:", ":hook:", ":heartbeat", ":dreaming", ":boot")


def is_unattended(transcript: Transcript) -> bool:
    return any(kind in transcript.key for kind in _UNATTENDED)


def recent_events(store: Store) -> tuple[list[tuple[Transcript, list[bytes]]], bool]:
    """Each transcript's last events, conversations before jobs, and whether that is all."""
    every = all_transcripts(store)
    live = [each for each in every if each.in_database or not store.db]
    live.sort(key=lambda each: (is_unattended(each), -_written_at(store, each)))
    taken: list[tuple[Transcript, list[bytes]]] = []
    room, whole = MAX_BYTES, len(live) == len(every) <= MAX_TRANSCRIPTS
    for transcript in live[:MAX_TRANSCRIPTS]:
        if room <= 0:
            return taken, False
        share = min(room, MAX_BYTES // 2)  # one long conversation must not hide the others
        events, fits = _fitting(store, transcript, share)
        tail = last_lines(store, transcript, events, share)
        taken.append((transcript, tail))
        room -= sum(map(len, tail)) if fits else share
        whole &= fits
    return taken, whole


def _written_at(store: Store, transcript: Transcript) -> float:
    if store.db:
        query = "SELECT created_at FROM transcript_events WHERE session_id = ? ORDER BY seq DESC"
        return float(store.db.value(f"{query} LIMIT 1", [transcript.session_id]) or 0)
    status = files.status(transcript.path, watch=False)
    return status.st_mtime if status else 0


def _fitting(store: Store, transcript: Transcript, room: int) -> tuple[int, bool]:
    """How many of its last events to take, and whether those are all of them."""
    if not store.db:
        status = files.status(transcript.path, watch=False)
        return _MAX_EVENTS, not status or status.st_size <= room
    query = """SELECT coalesce(event_utf8_bytes, length(event_json), 0) FROM transcript_events
        WHERE session_id = ? ORDER BY seq DESC"""
    events = 0
    for (length,) in store.db.connection.execute(query, [transcript.session_id]):
        room -= length
        if room < 0 or events == _MAX_EVENTS:
            return events, False
        events += 1
    return events, True
