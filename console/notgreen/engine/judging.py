"""Runs the rules, again only where their readings or the clock have moved."""

import importlib
from collections.abc import Iterable

from msgspec.structs import replace

from notgreen.model.evidence import Evidence
from notgreen.model.findings import Finding
from notgreen.model.panes import Pane
from notgreen.readings.base import Reading, Unjudged
from notgreen.rules.base import Moment, Readings
from notgreen.text.redaction import Redactor


class Judge:
    def __init__(self, panes: tuple[Pane, ...], redactor: Redactor) -> None:
        self._panes = panes
        self._redactor = redactor
        self._secrets_known = 0
        self._asked: dict[Pane, set[type[Reading]]] = {}
        self._judged: dict[object, tuple[object, Finding]] = {}
        self._rows: dict[Pane, dict[str, tuple[Finding, Finding]]] = {}
        """Each finding as its rule made it, and redacted."""

    def findings(
        self, readings: list[Reading], changed: set[type[Reading]] | None, moment: Moment
    ) -> list[Finding]:
        """With `changed` None, every rule runs."""
        if len(self._redactor.secrets) != self._secrets_known:
            self._secrets_known = len(self._redactor.secrets)
            self._rows.clear()
        if changed is None:
            self._judged.clear()
        moment.rows = self._judged
        fed = {reading.pane for reading in readings if not isinstance(reading, Unjudged)}
        shared = Readings(readings)
        for pane in self._panes:
            if pane not in fed:
                self._rows.pop(pane, None)
            elif changed is None or pane not in self._rows or changed & self._asked[pane]:
                shared.asked = self._asked[pane] = set()
                self._keep(pane, _judge_pane(pane, shared, readings, moment))
        unjudged = [
            self._redactor.clean(_unknown(reading, reading.reason))
            for reading in readings
            if isinstance(reading, Unjudged) and reading.pane in self._panes
        ]
        return [clean for rows in self._rows.values() for _, clean in rows.values()] + unjudged

    def _keep(self, pane: Pane, findings: Iterable[Finding]) -> None:
        earlier = self._rows.get(pane, {})
        rows: dict[str, tuple[Finding, Finding]] = {}
        for finding in findings:
            name, copy = finding.id, 1
            while finding.id in rows:
                copy += 1
                finding = replace(finding, id=f"{name}~{copy}")
            same = (row := earlier.get(finding.id)) and row[0] == finding
            rows[finding.id] = row if row and same else (finding, self._redactor.clean(finding))
        self._rows[pane] = rows


def _judge_pane(
    pane: Pane, shared: Readings, readings: list[Reading], moment: Moment
) -> list[Finding]:
    try:
        return _apply_rule(pane, shared, moment)
    except Exception:
        # One odd record must not hide its neighbours, so each gets a turn of its own.
        own = [each for each in readings if each.pane == pane and not isinstance(each, Unjudged)]
        shared.asked.update(map(type, own))
        return [finding for reading in own for finding in _judge_alone(reading, moment)]


def _judge_alone(reading: Reading, moment: Moment) -> list[Finding]:
    try:
        return _apply_rule(reading.pane, Readings([reading]), moment)
    except Exception as error:
        return [_unknown(reading, f"It could not be judged ({type(error).__name__}: {error})")]


def _apply_rule(pane: Pane, readings: Readings, moment: Moment) -> list[Finding]:
    return list(importlib.import_module(f"notgreen.rules.{pane}").judge(readings, moment))


def _unknown(reading: Reading, reason: str) -> Finding:
    remedy = "Remove the cause named here. Until then, nothing is known about this."
    return reading.finding("unknown", says="", really=reason, evidence=Evidence(remedy=remedy))
