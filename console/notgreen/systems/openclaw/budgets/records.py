"""What OpenClaw has recorded about a workspace, which decides whether some files load at all."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from notgreen.access import files, tracking
from notgreen.access.shapes import dig
from notgreen.access.sqlite import Changed, database
from notgreen.model.errors import Unreadable
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.agents import Agent
from notgreen.systems.openclaw.budgets.caps import Caps
from notgreen.systems.openclaw.install import Install

_STATE_FILES = ("openclaw-workspace-state.json", ".openclaw/workspace-state.json")
_PROVENANCE = "core:memory-artifact-provenance"


class Records(Struct):
    set_up: bool = False
    """The first-run ritual is over, so BOOTSTRAP.md is no longer loaded."""
    origins: dict[str, str] = {}
    """Who last wrote MEMORY.md and USER.md: "agent" or "untrusted"."""


def records_of(scope: Scope, install: Install, agent: Agent, caps: Caps) -> Records:
    records = Records()
    if not caps.release.reworked:
        with suppress(Unreadable):
            states = (files.read_json(agent.workspace / name) for name in _STATE_FILES)
            state = next(filter(None, states), None)
            records.set_up = bool(dig(state, "setupCompletedAt"))
        return records
    real = caps.workspace if scope.foreign else agent.workspace.resolve()
    try:
        # It changes all the time, and a record is written just before the file that we watch.
        with tracking.unwatched(), database(install.database) as db:
            query = "SELECT setup_completed_at FROM workspace_setup_state WHERE workspace_key = ?"
            records.set_up = bool(db.value(query, [_digest(real)]))
            query = """SELECT json_extract(value_json, '$.originClass') FROM plugin_state_entries
                WHERE plugin_id = ? AND namespace = 'workspace-files' AND entry_key = ?"""
            for name in ("MEMORY.md", "USER.md"):
                if origin := db.value(query, [_PROVENANCE, f"{_digest(real)}:{_digest(name)}"]):
                    records.origins[name] = str(origin)
    except Changed:
        raise
    except Unreadable:
        pass  # the Jobs pane reports this database
    return records


def _digest(text: str | Path) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()
