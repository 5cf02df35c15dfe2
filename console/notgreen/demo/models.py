"""A server that was given new weights, and still answers to the old name."""

from notgreen.demo.stage import MODEL, WINDOW, Stage
from notgreen.readings.base import Reading
from notgreen.readings.calls import call
from notgreen.readings.models import Listing, Served
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope

_SERVER = "http://127.0.0.1:8080"


def plant(stage: Stage) -> None:
    stage.scripted.append(Probe(name="models/demo", panes=("models",), read=call(read)))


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
