"""A chat still pinned to last month's model, and one so long that every turn crawls."""

import json
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

from notgreen.demo.chats import HERMES_SCHEMA, OPENCLAW_SCHEMA
from notgreen.demo.prompts import long_output
from notgreen.demo.stage import DAY, DEAF_FOR, HOUR, MODEL, OLD_MODEL, PAID_MODEL, WINDOW, Stage
from notgreen.demo.stand_ins import StandInFix, Step

_FRESH_TOKENS = 9_400
_EXCHANGES = (
    ("Anything new overnight?", "The backup finished at 03:52, and no host is down."),
    ("How full is the NAS?", "At 61%, up one point since last week."),
    ("Draft a reply to the landlord.", "Here is a short one that asks for the repair date."),
    ("What is on for tomorrow?", "A call at nine, and the parcel comes after lunch."),
)


class _Chat(NamedTuple):
    agent: str
    name: str
    tokens: int
    seconds: float
    """What its last turn took."""
    idle: float
    pin: str = ""

    @property
    def answered_by(self) -> list[str]:
        """The provider and the model."""
        return PAID_MODEL.split("/") if self.agent == "research" else ["lan", self.pin or MODEL]


_CHATS = (
    _Chat("main", "main", 104_000, 94, idle=DEAF_FOR + HOUR),
    _Chat("main", "matrix:direct:sam", 18_054, 210, idle=5 * HOUR, pin=OLD_MODEL),
    _Chat("main", "shopping", 11_200, 4.1, idle=26 * HOUR),
    _Chat("research", "main", 57_700, 19, idle=3 * DAY),
    _Chat("ops", "main", 12_850, 4.6, idle=2 * HOUR),
)


def plant(stage: Stage) -> None:
    for chat in _CHATS:
        if stage.everything or not chat.pin:
            _plant_openclaw(stage, chat)
    pin = {"model": OLD_MODEL, "provider": "custom"} if stage.everything else None
    _plant_hermes(stage, "alice", {"last_prompt_tokens": 6_310, "model_override": pin})
    _plant_hermes(stage, "bob", {"last_prompt_tokens": 3_525})


class _SessionFix(StandInFix):
    program = "the gateway"

    def record(self, **event: str) -> None:
        with self.stage.database(self.stage.agent_database(self.owner)) as db:
            db.execute(
                "INSERT INTO transcript_events (session_id, seq, event_json, created_at)"
                " SELECT session_id, max(seq) + 1, ?, ? FROM transcript_events"
                " JOIN session_nodes ON current_session_id = session_id WHERE session_key = ?",
                (json.dumps(event), self.stage.ms_ago(0), self.subject),
            )

    def change(self, **fields: Any) -> None:
        """None removes a field from the session's entry."""
        with self.stage.database(self.stage.agent_database(self.owner)) as db:
            db.execute(
                "UPDATE session_nodes SET entry_json = json_patch(entry_json, ?)"
                " WHERE session_key = ?",
                (json.dumps(fields), self.subject),
            )


class Compact(_SessionFix):
    summary = "The older turns are summarised."
    could_lose = ("The model then sees a summary instead of the older turns.",)

    def steps(self) -> list[Step]:
        return [("Summarise the older turns (sessions.compact)", self._compact)]

    def _compact(self) -> None:
        self.record(type="compaction", summary="Backups, the NAS and a letter to the landlord.")
        by_hand = [{"reason": "manual"}]
        self.change(
            totalTokens=_FRESH_TOKENS + 900, compactionCount=1, compactionCheckpoints=by_hand
        )


class Fresh(_SessionFix):
    summary = "The chat has a new, empty session."
    could_lose = ("The agent will no longer see this conversation. Its transcript is kept.",)

    def steps(self) -> list[Step]:
        return [("Start a new session (sessions.reset)", self._reset)]

    def _reset(self) -> None:
        self.record(type="reset", reason="new")
        self.change(totalTokens=0, compactionCount=0, updatedAt=self.stage.ms_ago(0))


class Unpin(_SessionFix):
    summary = "Its next turn goes to its agent's model."

    def steps(self) -> list[Step]:
        pin = dict.fromkeys(("providerOverride", "modelOverride", "modelOverrideSource", "model"))
        return [("Clear the pin (sessions.patch)", lambda: self.change(**pin))]


def _plant_openclaw(stage: Stage, chat: _Chat) -> None:
    key, updated = f"agent:{chat.agent}:{chat.name}", stage.ms_ago(chat.idle)
    session_id = str(uuid.uuid5(uuid.NAMESPACE_URL, key))
    entry = {
        "sessionId": session_id,
        "updatedAt": updated,
        "status": "done",
        "modelProvider": chat.answered_by[0],
        "model": chat.answered_by[1],
        "totalTokens": chat.tokens,
        "totalTokensFresh": True,
        "totalTokensVersion": 1,
        "contextTokens": WINDOW,
    }
    if chat.pin:
        entry |= {"providerOverride": "lan", "modelOverride": chat.pin}
        entry["modelOverrideSource"] = "user"
    header = {"type": "session", "version": 4, "id": session_id}
    events = [header, *_messages(chat, updated / 1000)]
    with stage.database(stage.agent_database(chat.agent), OPENCLAW_SCHEMA) as db:
        db.execute(
            "INSERT INTO session_nodes (session_key, current_session_id, entry_json, updated_at)"
            " VALUES (?, ?, ?, ?)",
            (key, session_id, json.dumps(entry), updated),
        )
        db.execute(
            "INSERT INTO session_windows (session_id, session_key, created_at, updated_at)"
            " VALUES (?, ?, ?, ?)",
            (session_id, key, updated, updated),
        )
        db.executemany(
            "INSERT INTO transcript_events (session_id, seq, event_json, created_at)"
            " VALUES (?, ?, ?, ?)",
            [(session_id, seq, json.dumps(event), updated) for seq, event in enumerate(events)],
        )


def _messages(chat: _Chat, ended: float) -> Iterator[dict[str, Any]]:
    """Turns that grow from a fresh session's size and speed to this one's."""
    fresh_seconds = 0.8 * chat.seconds if chat.pin else 3.2
    last, before = len(_EXCHANGES) - 1, _FRESH_TOKENS
    for number, (question, answer) in enumerate(_EXCHANGES):
        grown = (number / last) ** 0.3
        at = ended - (last - number) * 600
        took = fresh_seconds + grown * (chat.seconds - fresh_seconds)
        yield _event(at - took, role="user", content=question)
        tokens = round(_FRESH_TOKENS + grown * (chat.tokens - _FRESH_TOKENS))
        if output := long_output((tokens - before) * 15 // 4):
            yield _event(at - took / 2, role="toolResult", toolName="exec", content=output)
        before = tokens
        yield _event(
            at,
            role="assistant",
            content=[{"type": "text", "text": answer}],
            provider=chat.answered_by[0],
            model=chat.answered_by[1],
            usage={"input": tokens},
            stopReason="stop",
        )


def _event(at: float, **message: Any) -> dict[str, Any]:
    written = datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds")
    message["timestamp"] = int(at * 1000)
    return {"type": "message", "timestamp": written.replace("+00:00", "Z"), "message": message}


def _plant_hermes(stage: Stage, peer: str, route: dict[str, Any]) -> None:
    key, at = f"agent:main:irc:dm:{peer}", stage.now - 7 * HOUR
    local = datetime.fromtimestamp(at).astimezone().replace(tzinfo=None)
    route |= {"session_key": key, "session_id": peer, "updated_at": local.isoformat()}
    if pin := route.get("model_override"):
        pin["base_url"] = stage.hermes_settings["model"]["base_url"]
    with stage.database(stage.hermes / "state.db", HERMES_SCHEMA) as db:
        db.execute("INSERT INTO sessions (id, source, started_at) VALUES (?, 'irc', ?)", (peer, at))
        db.execute(
            "INSERT INTO gateway_routing VALUES (?, ?, ?, ?)",
            (str(stage.hermes / "sessions"), key, json.dumps(route), at),
        )
