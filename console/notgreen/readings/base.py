"""What every reading has, and how it becomes a finding."""

from collections.abc import Iterable
from typing import Any

from msgspec import UNSET, Struct

from notgreen.model.evidence import Evidence
from notgreen.model.findings import Finding
from notgreen.model.panes import STATES, Pane, worst_first
from notgreen.readings.calls import Call


def finding_id(pane: Pane, system: str, place: str, owner: str, key: str) -> str:
    parts = (pane, f"{system}@{place}" if place else system, owner, key.lstrip("/") or key)
    return "/".join(filter(None, parts))


class Reading(Struct, kw_only=True):
    """Subclasses give `pane` a default and add what was measured."""

    pane: Pane
    system: str
    owner: str
    subject: str
    key: str = ""
    """Stands for the subject in the id, where names are not unique or not stable."""
    offers: dict[str, Call] = {}
    """The fixes that the system has for this subject, by name. Each call builds a `Fix`."""
    refusals: dict[str, tuple[str, str]] = {}
    """By name, the fixes that its program has no command for: why, and what to type instead."""
    logs: Call | None = None
    """Returns recent log lines as a list, oldest first."""
    pages: dict[str, Call] = {}
    """By the kinds in `model.pages`. Each returns a `Page`, when a person opens it."""
    place: str = ""
    """Set by the worker, as is `source`."""
    source: str = ""
    stuck_since: float | None = None
    """Set by the engine on what `Probe.if_stuck` returns: when the unanswered read began."""

    @property
    def id(self) -> str:
        return finding_id(self.pane, self.system, self.place, self.owner, self.key or self.subject)

    def finding(
        self,
        state: str,
        *,
        says: str,
        really: str,
        also: Iterable[str] = (),
        facts: dict[str, Any] | None = None,
        fixes: Iterable[str] = (),
        quote: str = "",
        cause: str | None = None,
        suspects: Iterable[str] = (),
        gauge: tuple[float, float] | None = None,
        measures: dict[str, float] | None = None,
        evidence: Evidence | None = None,
    ) -> Finding:
        """`also` holds the subject's lesser troubles. Of `fixes`, those on offer are kept.

        A `cause` is dropped from the report unless that finding is an alarm. Without one, the first
        of `suspects` that fails becomes the cause.
        """
        facts = dict(facts or {})
        if others := worst_first(self.pane, [other for other in also if other != state]):
            facts["also"] = others
        return Finding(
            id=self.id,
            pane=self.pane,
            system=self.system,
            owner=self.owner,
            subject=self.subject,
            state=state,
            verdict=STATES[self.pane][state],
            says=says,
            really=really,
            facts=facts,
            fixes=[name for name in fixes if name in self.offers],
            quote=quote,
            place=self.place,
            source=self.source,
            cause=cause,
            suspects=list(suspects) or UNSET,
            gauge=gauge,
            measures=measures or {},
            has_logs=self.logs is not None,
            pages=list(self.pages),
            evidence=evidence or Evidence(),
        )


class Unjudged(Reading, kw_only=True):
    """One record that could not be read. It shows as `unknown` beside its neighbours."""

    reason: str
