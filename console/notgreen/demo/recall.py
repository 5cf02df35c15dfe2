"""A journal that stopped, a home-made memory stack that leaks, and things for `why` to find."""

import json
from datetime import date, datetime, timedelta

from notgreen.demo.chats import OPENCLAW_SCHEMA
from notgreen.demo.stage import DAY, HOUR, Stage
from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.qdrant import Collection, Holes, Traffic
from notgreen.readings.recall import Answer, CanaryResult
from notgreen.readings.scope import Scope

_SYSTEM = "own-config"
_CONFIG = """
[[journal]]
path = "~/archive/journal"

[[journal]]
path = "~/archive/reviews"
every = "7d"

[[compare]]
name = "one thread per room"
left.label = "threads"
left.sqlite = "~/stack/chat.db"
left.query = "SELECT count(DISTINCT thread) FROM messages"
right.label = "rooms"
right.sqlite = "~/stack/chat.db"
right.query = "SELECT count(DISTINCT room) FROM messages"
remedy = "Let the server choose a room's thread: a device with no id starts a new one."

[[compare]]
name = "reviews are filed"
must = "subset"
left = { label = "written", files = "~/archive/reviews/*.md" }
right = { label = "filed", sqlite = "~/stack/chat.db", query = "SELECT name FROM filed" }

[[trace]]
name = "retrieval"
file = "~/stack/trace.json"
"""
_NOTES = (
    "Moved the nightly backup to 03:30, after the journal job.",
    "The boiler service is booked for the second Tuesday of February.",
    "Decided to keep the old router as a cold spare.",
)


def plant(stage: Stage) -> None:
    today = datetime.fromtimestamp(stage.now).astimezone().date()
    for back, note in enumerate(_NOTES):
        stage.write(stage.workspace("main") / f"memory/{today - timedelta(back)}.md", f"- {note}\n")
    stage.write(
        stage.workspace("main") / "topics/preferences.md",
        "# Preferences\n\n- Book an aisle seat on any flight over two hours.\n",
    )
    _plant_compacted_chat(stage)
    if not stage.everything:
        return
    stage.config += _CONFIG
    for day in (today - timedelta(21 + back) for back in range(47)):
        stage.write(
            stage.home / f"archive/journal/{day:%Y/%m}/{day}.md", f"# {day}\n\nAll quiet.\n"
        )
    _plant_stack(stage, today)
    asked = Probe(name="own-config/demo", panes=("recall", "index"), read=call(read, stage.now))
    stage.scripted.append(asked)


def _plant_stack(stage: Stage, today: date) -> None:
    reviews = [f"{today - timedelta(2 + 7 * back)}.md" for back in range(6)]
    for name in reviews:
        stage.write(stage.home / "archive/reviews" / name, "# Weekly review\n")
    schema = "CREATE TABLE messages (room, thread); CREATE TABLE filed (name)"
    with stage.database(stage.home / "stack/chat.db", schema) as db:
        db.executemany("INSERT INTO messages VALUES ('lounge', ?)", [[n] for n in range(6)])
        db.executemany("INSERT INTO filed VALUES (?)", [[name] for name in reviews])
    found = [{"id": f"m{number}", "text": note} for number, note in enumerate(_NOTES)]
    rules = [{"id": "r1", "text": "Never use emoji."}, {"id": "r2", "text": "Answer in English."}]
    final = [*found[:2], *rules]
    stages = {"search": found, "budget": found[:2], "final": final}
    prompt = "\n".join(["You remember:", *(f"- {entry['text']}" for entry in final)])
    trace = {"query": "What is planned for the house?", "stages": stages, "prompt": prompt}
    decisions = [*map(_decision, _NOTES, (0.81, 0.77, 0.64)), _decision("What a grey day.", 0.12)]
    stage.write(stage.home / "stack/trace.json", trace | {"decisions": decisions})


def _decision(text: str, score: float) -> dict[str, object]:
    labels, kept = {"plan": score, "small talk": round(0.9 - score, 2)}, score > 0.5
    terms = {"importance": score, "lifetime": "90d", "stored": text} if kept else {}
    gate = {"name": "length", "passed": True, "detail": f"{len(text)} characters"}
    winner = "plan" if kept else "small talk"
    return {"text": text, "gates": [gate], "labels": labels, "winner": winner, "kept": kept} | terms


def _plant_compacted_chat(stage: Stage) -> None:
    messages = (
        {"role": "user", "content": "Do not delete any email until I confirm."},
        {"role": "toolResult", "content": "The parcel's tracking number is JD0146 0000 3812."},
        {"role": "assistant", "content": "There are 214 old newsletters in the inbox."},
    )
    events = [
        *({"type": "message", "id": str(n), "message": each} for n, each in enumerate(messages)),
        {"type": "compaction", "summary": "Tidying the inbox.", "firstKeptEntryId": "2"},
    ]
    at = stage.ms_ago(6 * DAY)
    with stage.database(stage.agent_database("main"), OPENCLAW_SCHEMA) as db:
        db.execute(
            "INSERT INTO session_windows (session_id, session_key, created_at, updated_at)"
            " VALUES ('inbox', 'agent:main:main', ?, ?)",
            (at, at),
        )
        db.executemany(
            "INSERT INTO transcript_events (session_id, seq, event_json, created_at)"
            " VALUES ('inbox', ?, ?, ?)",
            [(seq, json.dumps(event), at) for seq, event in enumerate(events)],
        )


def read(scope: Scope, now: float) -> Outcome:
    hits = ["MEMORY.md:12", "memory/projects/boat.md:1", "MEMORY.md:58"]
    lost = Answer(at=now - HOUR, hits=hits, missing=["aisle seat"])
    collection = Collection(
        system=_SYSTEM,
        owner="qdrant",
        subject="memory",
        status="green",
        error="",
        points=490,
        sides=None,
        holes=Holes(
            stored=490,
            missing=9,
            documents=2,
            examples=["notes/schemas.md: 3-8", "notes/tickets.md: 2, 11-12"],
        ),
        points_with={},
        traffic=Traffic(writes=499, searches=0, own=True, since=now - 12 * DAY),
        searched_within=DAY,
        origin="Qdrant at http://127.0.0.1:6333, collection memory",
        commands=dict.fromkeys(("count", "chunks", "traffic"), ""),
    )
    canaries = (
        _canary("seat", "Which seat do I book on a flight?", lost),
        _canary("boiler", "When is the boiler serviced?", Answer(at=now - HOUR, hits=hits, rank=1)),
    )
    return Outcome(readings=[*canaries, collection], examined=3)


def _canary(name: str, question: str, answer: Answer) -> CanaryResult:
    return CanaryResult(
        system=_SYSTEM,
        owner="canary",
        subject=name,
        answer=answer,
        question=question,
        route="openclaw search",
        max_rank=5,
        max_age=DAY,
        scheduled=True,
    )
