"""Tells what a person wrote from the prompts that the gateway sends itself."""

from typing import Any

from notgreen.access.shapes import dig
from notgreen.systems.openclaw.sessions.transcripts import text_of

# Releases before message provenance mark what the gateway sends itself only by its words.
_AUTOMATIC = (
    "[cron:",
    "[OpenClaw heartbeat",
    "HEARTBEAT_OK",
    "Read HEARTBEAT.md",
    "Pre-compaction memory flush",
    "A new session was started",
    "[Subagent Context]",
    "A scheduled reminder has been triggered",
)


def is_from_a_person(event: dict[str, Any]) -> bool:
    return (
        dig(event, "message", "role") == "user"
        and dig(event, "message", "provenance", "kind") in (None, "external_user")
        and not any(map(text_of(event).__contains__, _AUTOMATIC))
    )
