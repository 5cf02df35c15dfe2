"""Writes turns as each runtime records them."""

import json
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime

from notgreen.systems.claude_code import install as claude_code_install
from notgreen.systems.claude_code import models as claude_code_models
from notgreen.systems.hermes import install as hermes_install
from notgreen.systems.hermes.models import reading as hermes_models
from notgreen.systems.openclaw import install as openclaw_install
from notgreen.systems.openclaw.models import reading as openclaw_models
from tests.support.in_process import judged, scope_of
from tests.support.openclaw_home import said

HOUR, DAY = 3600, 86400


def iso(ago):
    return datetime.fromtimestamp(time.time() - ago, UTC).isoformat()


def ms(ago):
    return (time.time() - ago) * 1000


def turns(*written, ago=HOUR):
    """OpenClaw's events. A turn is its tries, as in "a/big:401 b/small"; ":empty" says nothing."""
    events = []
    for number, turn in enumerate(written):
        began = ago - 100 * number
        events.append(said("Hello.", at=iso(began)))
        for step, each in enumerate(turn.split(), 1):
            reference, _, fault = each.partition(":")
            provider, model = reference.split("/")
            fields = {"provider": provider, "model": model, "stopReason": "stop"}
            if fault.isdecimal():
                fields |= {"stopReason": "error", "errorMessage": f"{fault} Not today"}
            elif fault == "aborted":
                fields["stopReason"] = fault
            events.append(said("" if fault else "Hi.", "assistant", at=iso(began - step), **fields))
    return events


def store_auth(claw, profiles, **state):
    """Where the home's release keeps auth profiles."""
    stored = {"version": 1, "profiles": profiles}
    if claw.release == "2026.4.15":
        claw.home.write(claw.database.with_name("auth-profiles.json"), stored)
        claw.home.write(claw.database.with_name("auth-state.json"), state)
        return
    claw.database.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(claw.database)) as db, db:
        for table, value in (("store", stored), ("state", state)):
            query = f"CREATE TABLE auth_profile_{table} AS SELECT ? AS {table}_json"
            db.execute(query, [json.dumps(value)])


def openclaw_rows(home):
    scope, install = openclaw_install.load_install(scope_of(home), home / ".openclaw", "")
    return judged("models", openclaw_models.read_models(scope, install).readings)


def hermes_rows(home):
    scope = scope_of(home)
    install = hermes_install.load_install(scope, home / ".hermes", "default")
    return judged("models", hermes_models.read_models(scope, install).readings)


def claude_code_rows(home):
    scope = scope_of(home)
    install = claude_code_install.load_install(scope)
    return judged("models", claude_code_models.read_models(scope, install).readings)
