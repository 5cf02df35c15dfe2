"""A server that answers to an old name, a side model out of credit, and a login near its end."""

import json
from datetime import datetime

from notgreen.demo.stage import DAY, HOUR, MODEL, PAID_MODEL, WINDOW, Stage
from notgreen.readings.base import Reading
from notgreen.readings.calls import call
from notgreen.readings.models import Listing, Served
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope

_SERVER = "http://127.0.0.1:8080"


def plant(stage: Stage) -> None:
    stage.scripted.append(Probe(name="models/demo", panes=("models",), read=call(read)))
    if stage.everything:
        _plant_ending_login(stage)
        _plant_unpaid_compression(stage)


def _plant_ending_login(stage: Stage) -> None:
    chain = {"primary": f"lan/{MODEL}", "fallbacks": [PAID_MODEL]}
    stage.openclaw_settings["agents"]["entries"]["main"]["model"] = chain
    token = {"type": "token", "provider": "anthropic", "expires": stage.ms_ago(-2.2 * DAY)}
    schema = """CREATE TABLE IF NOT EXISTS config_machine_state (
        state_key TEXT PRIMARY KEY, value_json TEXT, updated_at_ms INTEGER)"""
    with stage.database(stage.state_database, schema) as state:
        store = json.dumps({"version": 1, "profiles": {"anthropic:manual": token}})
        row = "authProfiles.store", store, stage.ms_ago(28 * DAY)
        state.execute("INSERT INTO config_machine_state VALUES (?, ?, ?)", row)


def _plant_unpaid_compression(stage: Stage) -> None:
    name = "google/gemini-3-flash"
    stage.hermes_settings["auxiliary"] = {"compression": {"provider": "openrouter", "model": name}}
    path = stage.hermes / "logs/errors.log"
    lines = [
        f"{datetime.fromtimestamp(stage.now - ago * HOUR).astimezone():%F %T},000 WARNING "
        f"agent.context_compressor: Summary model '{name}' failed (Error code: 402 - Insufficient "
        f"credits). Falling back to main model '{MODEL}' for compression.\n"
        for ago in (9, 7)
    ]
    stage.write(path, "".join(lines) + (path.read_text("utf-8") if path.exists() else ""))


def read(scope: Scope) -> Outcome:
    file = f"{MODEL}-Q5_K_M.gguf"
    loaded = Served(name=file, weights=f"/srv/models/{file}", window=WINDOW, status="loaded")
    listings: list[Reading] = [
        Listing(
            system=system,
            owner=owner,
            subject=_SERVER,
            url=f"{_SERVER}/v1/models",
            kind="llama.cpp",
            models=[loaded],
        )
        for system, owner in (("openclaw", ""), ("hermes", "default"))
    ]
    return Outcome(readings=listings, examined=1)
