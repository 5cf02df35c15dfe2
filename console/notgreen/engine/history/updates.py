"""Says of an alarm that it began just as its runtime was updated."""

from collections.abc import Mapping

from msgspec.structs import replace

from notgreen.engine.history.records import Record
from notgreen.model.findings import Finding
from notgreen.model.panes import ALARMS
from notgreen.text.wording import sentence

RELEASE = "release"
"""The fact that holds a runtime's version."""
_NEAR_SECONDS = 3600.0


def with_updates(findings: list[Finding], records: Mapping[str, Record]) -> list[Finding]:
    releases = {
        (row.system, row.place): seen
        for row in findings
        if RELEASE in row.facts and len(seen := records[row.id].milestones.get(RELEASE, [])) > 1
    }
    if not releases:
        return findings
    # The cause of a runtime's alarm may be another system's row, such as the unit that runs it.
    causing = {row.cause: (row.system, row.place) for row in findings if row.cause}

    def told(row: Finding) -> Finding:
        seen = releases.get((row.system, row.place)) or releases.get(causing.get(row.id, ("", "")))
        if not (seen and row.since and row.verdict in ALARMS):
            return row
        (_, old), (at, new) = seen[-2:]
        if abs(row.since.timestamp() - at) > _NEAR_SECONDS:
            return row
        note = f"This was first seen within an hour of the update from {old} to {new}."
        facts = row.facts | {"after_update": new}
        return replace(row, really=f"{sentence(row.really)} {note}", facts=facts)

    return list(map(told, findings))
