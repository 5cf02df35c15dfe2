"""Lists an agent's transcripts and streams their events, wherever and however they are stored."""

import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, Literal

from msgspec import Struct

from notgreen.access import files
from notgreen.access.shapes import dig
from notgreen.model.errors import Unreadable
from notgreen.systems.openclaw.sessions.entries import Entry, read_entries
from notgreen.systems.openclaw.sessions.store import Store
from notgreen.text.wording import size
from notgreen.toolkit.spend.events import event_in

MAX_EVENT_BYTES = 64_000_000
_PAGE = 64
_EVENT_COLUMNS = "seq, CAST(event_json AS BLOB), event_zstd"

ARCHIVE_NAME = re.compile(r"(.+)\.jsonl\.(deleted|reset|bak)\.\d{4}-\d\d-\d\dT[\w.-]+")
_SIDECAR_NAME = re.compile(r".+\.(trajectory|checkpoint\.[\w-]+|acp-stream)\.jsonl")


class Transcript(Struct, kw_only=True):
    session_id: str
    key: str
    """Empty where no session refers to it."""
    kind: Literal["current", "earlier", "archive"]
    """Only a current one can still reach the model."""
    path: Path
    """Its own file, or the database that holds it."""
    in_database: bool = False


def is_transcript_name(name: str) -> bool:
    return name.endswith(".jsonl") and not _SIDECAR_NAME.fullmatch(name)


def current_transcript(store: Store, key: str, entry: Entry) -> Transcript | None:
    session_id = entry.session_id
    if not session_id:
        return None
    if store.db:
        return Transcript(
            session_id=session_id, key=key, kind="current", path=store.path, in_database=True
        )
    # OpenClaw keeps transcripts beside the index, whatever folder the entry remembers.
    name = Path(entry.session_file or f"{session_id}.jsonl").name
    return Transcript(session_id=session_id, key=key, kind="current", path=store.folder / name)


def all_transcripts(store: Store) -> list[Transcript]:
    """Each once: current ones first, newest first; then earlier ones and archives."""
    entries = [(key, e) for key, e in read_entries(store).items() if isinstance(e, Entry)]
    entries.sort(key=lambda item: (":run:" in item[0], -(item[1].updated_at or 0)))
    found: dict[str, Transcript] = {}
    for key, entry in entries:
        if each := current_transcript(store, key, entry):
            found.setdefault(each.session_id if store.db else each.path.name, each)
    windows = (
        store.db.rows("SELECT session_id, session_key FROM session_windows") if store.db else []
    )
    for session_id, key in windows:
        earlier = Transcript(
            session_id=session_id, key=key, kind="earlier", path=store.path, in_database=True
        )
        found.setdefault(session_id, earlier)
    for path in files.list_dir(store.folder):
        if archive := ARCHIVE_NAME.fullmatch(path.name):
            found[path.name] = Transcript(session_id=archive[1], key="", kind="archive", path=path)
        elif is_transcript_name(path.name) and path.stem not in found:
            stray = Transcript(session_id=path.stem, key="", kind="earlier", path=path)
            found.setdefault(path.name, stray)
    return list(found.values())


def lines(store: Store, transcript: Transcript) -> Iterator[bytes]:
    """Each event as JSON text, oldest first. Nothing is watched, and a missing file has none."""
    if not transcript.in_database:
        yield from _file_lines(transcript.path)
        return
    rows = table_lines(store, transcript.session_id, 0)
    if first := next(rows, None):
        yield from (line for _, line in chain([first], rows))
    else:
        yield from cold_lines(store, transcript.session_id)


def table_lines(
    store: Store, session_id: str, start: int, page: int = _PAGE
) -> Iterator[tuple[int, bytes]]:
    """A session's events in the database, each with its `seq`, from `start` on."""
    query = f"""SELECT {_EVENT_COLUMNS} FROM transcript_events
        WHERE session_id = ? AND seq > ? ORDER BY seq LIMIT {page}"""
    after = start - 1
    while store.db and (rows := store.db.rows(query, [session_id, after])):
        yield from ((row[0], row[1] or _unpacked(row[2], store.path)) for row in rows)
        after = rows[-1][0]


def blob_lines(blob: bytes, origin: Path) -> Iterator[bytes]:
    """An archive that is stored in the database, compressed or not."""
    return (_plain_lines if blob.startswith(b"{") else _zstd_lines)(io.BytesIO(blob), origin)


def last_lines(store: Store, transcript: Transcript, events: int, max_bytes: int) -> list[bytes]:
    """The end of a current transcript, at a cost that does not depend on its length."""
    if store.db:
        query = f"""SELECT {_EVENT_COLUMNS} FROM transcript_events
            WHERE session_id = ? ORDER BY seq DESC LIMIT ?"""
        rows = store.db.rows(query, [transcript.session_id, events])
        return [row[1] or _unpacked(row[2], store.path) for row in reversed(rows)]
    if files.status(transcript.path, watch=False) is None:
        return []
    with files.opened(transcript.path) as file:
        start = file.seek(max(file.seek(0, io.SEEK_END) - max_bytes, 0))
        return file.read(max_bytes).splitlines()[1 if start else 0 :][-events:]


def parsed(raw_lines: Iterable[bytes]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Events with their line numbers. A torn line is skipped, as OpenClaw skips it."""
    for number, line in enumerate(raw_lines, 1):
        if (event := event_in(line)) is not None:
            yield number, event


def text_of(event: dict[str, Any]) -> str:
    """What a message says, or a compaction's summary."""
    content = dig(event, "message", "content") or event.get("summary")
    if isinstance(content, list):
        return "\n".join(text for part in content if isinstance(text := dig(part, "text"), str))
    return content if isinstance(content, str) else ""


def _file_lines(path: Path) -> Iterator[bytes]:
    if files.status(path, watch=False):
        with files.opened(path) as file:
            yield from (_zstd_lines if path.suffix == ".zst" else _plain_lines)(file, path)


def _plain_lines(file: BinaryIO, origin: Path) -> Iterator[bytes]:
    while line := file.readline(MAX_EVENT_BYTES):
        if len(line) == MAX_EVENT_BYTES:
            raise Unreadable(f"{origin}: an event is over the limit of {size(MAX_EVENT_BYTES)}")
        if line := line.strip():
            yield line


def _zstd_lines(file: BinaryIO, origin: Path) -> Iterator[bytes]:
    import zstandard

    try:
        reader: Any = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
        yield from _plain_lines(io.BufferedReader(reader), origin)
    except zstandard.ZstdError as error:
        raise Unreadable(f"{origin}: corrupt ({error})") from None


def _unpacked(blob: object, origin: Path) -> bytes:
    return b"".join(_zstd_lines(io.BytesIO(blob), origin)) if isinstance(blob, bytes) else b""


def cold_lines(store: Store, session_id: str) -> Iterator[bytes]:
    """An inactive session's events may have been moved out, as a dump of their table rows."""
    table = "session_transcript_cold_archives"
    if not store.db or not store.db.columns(table):
        return
    query = f"SELECT archive_name, archive_blob FROM {table} WHERE session_id = ?"
    for name, blob in store.db.rows(query, [session_id]):
        path = store.folder / "cold" / Path(name).name
        records = _zstd_lines(io.BytesIO(blob), store.path) if blob else _file_lines(path)
        for _, record in parsed(records):
            if record.get("kind") == "event":
                yield str(dig(record, "row", "event_json")).encode("utf-8", "replace")
