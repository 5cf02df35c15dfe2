"""History in memory: notes each finding, and adds its past to it."""

import math
from collections.abc import Collection

from msgspec.structs import replace

from notgreen.engine.history.records import GONE, Acknowledged, Record
from notgreen.engine.history.series import RESAMPLE_SECONDS, add_sample
from notgreen.engine.history.updates import with_updates
from notgreen.model.evidence import Table
from notgreen.model.findings import Acknowledgement, Finding, instant
from notgreen.model.naming import full_name
from notgreen.model.panes import ALARMS, Pane, spec_of
from notgreen.model.past import Past
from notgreen.text.redaction import Redactor
from notgreen.text.wording import local_time, one_line

_TREND_POINTS = 40
_SEEN_SECONDS = 86400.0


class Timeline:
    def __init__(self) -> None:
        self.past = Past()
        self.records: dict[str, Record] = {}
        self.unsaved: set[str] = set()
        self.acknowledged: dict[str, Acknowledged] = {}
        self.recovered: set[str] = set()
        """Acknowledged findings that are well again, so that a relapse must alarm."""
        self.last_visit: float | None = None
        self.watched_since: float | None = None
        self._noted: dict[str, tuple[Finding, Finding]] = {}
        self._noted_at = -math.inf

    def load(self, stored: dict[str, Record], now: float) -> None:
        for key, record in stored.items():
            record = record.until(now)
            ours = self.records.get(key)
            self.records[key] = record = ours.joined(record) if ours else record
            for name, series in record.samples.items():
                self.past.samples[key, name] = series
        self._noted.clear()

    def mask(self, redactor: Redactor) -> None:
        """An id changes when it turns out to hold a secret. Its past goes with it."""
        for key, record in list(self.records.items()):
            record.name, record.told, record.milestones = redactor.clean(
                (record.name, record.told, record.milestones)
            )
            if (masked := redactor.text(key)) != key:
                del self.records[key]
                self.unsaved = self.unsaved - {key} | {masked}
                self.load({masked: record}, math.inf)

    def observe(self, findings: list[Finding], now: float) -> list[Finding]:
        if abs(now - self._noted_at) >= RESAMPLE_SECONDS:
            self._noted, self._noted_at = {}, now
        earlier, self._noted = self._noted, {}
        for finding in findings:
            noted = earlier.get(finding.id)
            if noted is None or noted[0] != finding:
                noted = finding, self._with_past(finding, self._note(finding, now))
            self._noted[finding.id] = noted
        rows = [self._with_acknowledgement(self._noted[row.id][1], now) for row in findings]
        return with_updates(rows, self.records)

    def note_departures(self, findings: list[Finding], panes: Collection[Pane], now: float) -> None:
        """Call once everything has been read. Rows behind a failed source are unseen, not gone."""
        blind = {row.pane for row in findings if "source_state" in row.facts}
        for key in self.records.keys() - self._noted.keys():
            pane, _, rest = key.partition("/")
            visible = pane in panes and (pane not in blind or rest.startswith("source/"))
            if visible and self.records[key].enter(GONE, now):
                self.records[key].seen = now
                self.unsaved.add(key)
                self.recovered |= {key} & self.acknowledged.keys()

    def forget_departed(self) -> None:
        """Short-lived rows would otherwise pile up in a console that is open for months."""
        for key in self.records.keys() - self._noted.keys() - self.unsaved:
            changes = self.records[key].changes
            if changes and changes[-1][1] == GONE and self._noted_at - changes[-1][0] > 3600:
                for name in self.records.pop(key).samples:
                    self.past.samples.pop((key, name), None)

    def _note(self, finding: Finding, now: float) -> Record:
        record = self.records.setdefault(finding.id, Record())
        if self.watched_since and not record.changes and "source_state" not in finding.facts:
            record.enter(finding.state, self.watched_since)
        changed = record.enter(finding.state, now) or now - record.seen > _SEEN_SECONDS
        for name, value in () if finding.as_of else finding.measures.items():
            series = self.past.samples[finding.id, name] = record.samples.setdefault(name, [])
            changed |= math.isfinite(value) and add_sample(series, now, value)
        if not finding.as_of:
            changed |= _note_for_the_timeline(finding, record, now)
        if changed:
            record.seen = now
            self.unsaved.add(finding.id)
        return record

    def _with_past(self, finding: Finding, record: Record) -> Finding:
        series = record.samples.get(next(iter(finding.measures), ""), [])
        trend = [value for _, value in series[-_TREND_POINTS:]]
        evidence = finding.evidence
        if len(record.changes) > 1:
            rows = [[local_time(at), state] for at, state in reversed(record.changes)]
            history = Table("History", ["from", "state"], rows)
            evidence = replace(evidence, blocks=[*evidence.blocks, history])
        return replace(
            finding,
            since=instant(record.since()),
            was=self._at_last_visit(finding, record),
            trend=trend if len(trend) > 1 else [],
            evidence=evidence,
        )

    def _at_last_visit(self, finding: Finding, record: Record) -> str | None:
        if self.last_visit is None:
            return None
        state = record.state_at(self.last_visit)
        if state in (None, GONE):
            return None if finding.verdict in ("ok", "idle") else "new"
        return None if state == finding.state else state

    def _with_acknowledgement(self, finding: Finding, now: float) -> Finding:
        known = self.acknowledged.get(finding.id)
        if known is None:
            return finding
        if finding.verdict not in (*ALARMS, "note"):
            self.recovered.add(finding.id)
        if finding.id in self.recovered or not known.covers(finding, now):
            return finding
        shown = Acknowledgement(known.reason, instant(known.until), known.by)
        return replace(finding, acknowledged=shown)


def _note_for_the_timeline(finding: Finding, record: Record, now: float) -> bool:
    record.name = full_name(finding)
    changed = finding.verdict in ALARMS and record.tell(
        one_line(finding.really), finding.cause is not None
    )
    for fact, milestone in spec_of(finding.pane).milestones.items():
        value = finding.facts.get(fact)
        if value is not None and finding.state in (milestone.only_when or (finding.state,)):
            changed |= record.note_milestone(fact, str(value), now)
    return changed
