"""A bot that says connected and hears nothing, a revoked token, and an empty reply.

Also the tables in which the runtimes keep conversations, with the columns that are read.
"""

from typing import Any

from notgreen.demo.stage import DEAF_FOR, HOUR, MODEL, Stage
from notgreen.demo.stand_ins import orders
from notgreen.readings.base import Reading
from notgreen.readings.calls import call
from notgreen.readings.chats import Channel, Conversation, Fault, Turn
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope
from notgreen.text.wording import local_time

OPENCLAW_SCHEMA = """
CREATE TABLE IF NOT EXISTS session_nodes (
    session_key TEXT NOT NULL PRIMARY KEY, current_session_id TEXT NOT NULL,
    entry_json TEXT NOT NULL, updated_at INTEGER NOT NULL, archived_at INTEGER);
CREATE TABLE IF NOT EXISTS session_windows (
    session_id TEXT NOT NULL PRIMARY KEY, session_key TEXT NOT NULL,
    created_at INTEGER, updated_at INTEGER);
CREATE TABLE IF NOT EXISTS transcript_events (
    session_id TEXT NOT NULL, seq INTEGER NOT NULL, event_json TEXT, created_at INTEGER,
    event_zstd BLOB, event_utf8_bytes INTEGER, PRIMARY KEY (session_id, seq));
"""

HERMES_SCHEMA = """
CREATE TABLE IF NOT EXISTS sessions (
    id TEXT PRIMARY KEY, source TEXT NOT NULL, session_key TEXT, model TEXT, system_prompt TEXT,
    started_at REAL NOT NULL, ended_at REAL, end_reason TEXT, message_count INTEGER DEFAULT 0);
CREATE TABLE IF NOT EXISTS messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT NOT NULL, role TEXT NOT NULL,
    content TEXT, tool_call_id TEXT, tool_calls TEXT, tool_name TEXT, timestamp REAL NOT NULL,
    active INTEGER NOT NULL DEFAULT 1, compacted INTEGER NOT NULL DEFAULT 0);
CREATE TABLE IF NOT EXISTS session_model_usage (
    session_id TEXT NOT NULL, model TEXT NOT NULL, billing_provider TEXT DEFAULT '',
    billing_base_url TEXT DEFAULT '', billing_mode TEXT DEFAULT '', task TEXT DEFAULT '',
    api_call_count INTEGER DEFAULT 0, input_tokens INTEGER DEFAULT 0,
    output_tokens INTEGER DEFAULT 0, cache_read_tokens INTEGER DEFAULT 0,
    cache_write_tokens INTEGER DEFAULT 0, estimated_cost_usd REAL DEFAULT 0,
    actual_cost_usd REAL DEFAULT 0, cost_status TEXT, first_seen REAL, last_seen REAL);
CREATE TABLE IF NOT EXISTS gateway_routing (
    scope TEXT NOT NULL DEFAULT '', session_key TEXT NOT NULL, entry_json TEXT NOT NULL,
    updated_at REAL NOT NULL, PRIMARY KEY (scope, session_key));
"""

_UP: dict[str, Any] = {"gateway": "up", "connected": True, "says": "connected"}
_OPENCLAW: dict[str, Any] = {"system": "openclaw", "gateway_id": "units/openclaw/gateway"}
_HERMES: dict[str, Any] = {"system": "hermes", "gateway_id": "units/hermes/default/gateway"}


def plant(stage: Stage) -> None:
    reading = call(read, stage.now, stage.everything)
    stage.scripted.append(Probe(name="chats/demo", panes=("chats",), read=reading))


def read(scope: Scope, now: float, everything: bool) -> Outcome:
    restarted = "openclaw-gateway.service" in orders(scope)
    readings: list[Reading] = [
        _polling("telegram", "main", heard_at=now if restarted else now - DEAF_FOR),
        _polling("matrix", "research", heard_at=now - 12),
        _polling("discord", "ops", heard_at=now - 20),
        Channel(owner="default", subject="irc", channel="irc", agents=["default"], **_UP | _HERMES),
        _chat(_OPENCLAW, "main", "agent:main:telegram:direct:1042", now - DEAF_FOR - 900),
        _chat(_OPENCLAW, "research", "agent:research:matrix:direct:sam", now - 0.6 * HOUR),
        _chat(_OPENCLAW, "ops", "agent:ops:discord:channel:alerts", now - 130),
        _chat(_HERMES, "default", "agent:main:irc:dm:carol", now - 1.2 * HOUR),
    ]
    if everything:
        key = "agent:research:matrix:direct:kim"
        readings += [_revoked(now), _chat(_OPENCLAW, "research", key, now - HOUR, answered=False)]
    return Outcome(readings=readings, examined=len(readings))


def _polling(name: str, agent: str, heard_at: float) -> Channel:
    channel = Channel(owner="", subject=name, channel=name, agents=[agent], **_UP | _OPENCLAW)
    channel.heard_at, channel.says_from = heard_at, "openclaw channels status"
    channel.really_from = "the time of the last answer that the gateway got from the service"
    return channel


def _revoked(now: float) -> Channel:
    fault = Fault(kind="refused", since=now - 1.8 * HOUR, error="Unauthorized", gave_up=True)
    logged = f"{local_time(fault.since)} ERROR channels/telegram: [ops] channel exited: "
    return Channel(
        owner="",
        subject="telegram:ops",
        channel="telegram",
        account="ops",
        agents=["ops"],
        gateway="up",
        says="configured",
        fault=fault,
        token_at="channels.telegram.accounts.ops",
        log=[logged + fault.error],
        **_OPENCLAW,
    )


def _chat(
    runtime: dict[str, Any], owner: str, key: str, at: float, answered: bool = True
) -> Conversation:
    turn = Turn(stage="empty", received=at, fetched=at + 1, handed_over=at + 1, model=MODEL)
    turn.model_called, turn.last_sign = at + 2, at + 9
    if answered:
        turn.stage, turn.written, turn.sent = "answered", at + 9, at + 10
    return Conversation(
        owner=owner,
        subject=key,
        channel=key.split(":")[2],
        says="done",
        turn=turn,
        failed_turns=0 if answered else 1,
        replies=[turn.written or at - 20 * HOUR],
        **runtime,
    )
