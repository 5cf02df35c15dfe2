"""A session store that its runtime cannot open, and what follows from that."""

from collections.abc import Iterable

from msgspec.structs import replace

from notgreen.model.evidence import Evidence, Lines
from notgreen.model.findings import Finding, instant
from notgreen.readings.base import Reading
from notgreen.readings.sessions import UnopenedStore
from notgreen.rules.base import Moment
from notgreen.text.wording import clock_time


def judge_store(store: UnopenedStore, moment: Moment) -> Finding:
    when = clock_time(store.since, moment.now)
    really = f"{store.program} could not open its session store at {when}"
    facts = {"error": store.error, "failing_since": instant(store.since), "stores": store.paths}
    return store.finding(
        "not-stored",
        says="cannot open it",
        really=f"{really}, so {store.consequence}.",
        quote=store.error,
        facts=facts | ({"agents": store.agents} if store.agents else {}),
        fixes=["restart"],
        evidence=Evidence(
            says_from=store.log_file,
            really_from=", ".join(store.paths),
            blocks=[Lines("From the log", store.log)],
            remedy=store.remedy,
            snippet=store.repair_command,
        ),
    )


def with_unopened_stores(findings: list[Finding], readings: Iterable[Reading]) -> list[Finding]:
    """What we could not read there either points to it, as does a gateway that it keeps down."""
    for store in (each for each in readings if isinstance(each, UnopenedStore)):
        findings = [
            replace(row, cause=store.id) if _follows_from(row, store) else row for row in findings
        ]
    return findings


def _follows_from(row: Finding, store: UnopenedStore) -> bool:
    if row.verdict == "unknown":
        return any(f"{path}: " in row.really for path in store.paths)
    return row.id == store.stops_gateway and row.verdict == "fail" and not row.cause
