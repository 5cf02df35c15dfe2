"""Has the worker put a real query to Chroma, which starts it if need be."""

from notgreen.access.shapes import dig
from notgreen.model.errors import Absent, Unreadable
from notgreen.readings.index import EmbeddingTrial
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.systems.claude_mem.index.chroma import is_off
from notgreen.systems.claude_mem.install import SYSTEM, Install
from notgreen.systems.claude_mem.worker import Worker, as_run, find_worker
from notgreen.text.wording import one_line

TRIAL_SECONDS = 150.0
"""Starting chroma-mcp may take the worker two minutes."""
_PATH = "/api/chroma/status?deep=1"


def try_chroma(scope: Scope, install: Install) -> Outcome:
    worker = find_worker(scope, install)
    if is_off(as_run(install, worker)) or not worker.health():
        raise Absent("no running worker with Chroma to ask")
    trial = EmbeddingTrial(
        system=SYSTEM,
        owner="",
        subject="chroma",
        asked=worker.url + _PATH,
        error=chroma_failure(worker),
    )
    return Outcome(readings=[trial], examined=1)


def chroma_failure(worker: Worker) -> str:
    """The failure is in the body; the HTTP status is 200 either way."""
    status = worker.ask(_PATH, TRIAL_SECONDS)
    if "status" not in status:
        raise Unreadable(f"{worker.url}{_PATH}: unknown format")
    said = str(dig(status, "probe", "error") or status.get("details") or status["status"])
    # A new install has no collection to query until its first write.
    is_new = (
        status.get("connected") and dig(status, "probe", "stage") == "query" and "exist" in said
    )
    return "" if status["status"] == "healthy" or is_new else one_line(said)
