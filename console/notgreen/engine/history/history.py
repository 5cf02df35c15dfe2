"""Keeps the timeline and the store in step, and carries on when the store fails."""

import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from notgreen.engine.history.events import events_in
from notgreen.engine.history.records import Acknowledged, Record, first_measure
from notgreen.engine.history.store import Store, StoreError
from notgreen.engine.history.timeline import Timeline
from notgreen.model.events import Events
from notgreen.model.findings import Finding, instant
from notgreen.model.fixes import Attempt, Refused
from notgreen.readings.scope import Account
from notgreen.text.redaction import Redactor

VISIT = "visit"
_VISIT_SECONDS = 300.0
_PRUNE_SECONDS = 86400.0


class History:
    def __init__(self, path: Path | None, user: Account) -> None:
        self.timeline = Timeline()
        self.store = Store(path, user) if path else None
        self.problem = ""
        """Why nothing is being saved at present."""
        self.notes: dict[str, Any] = {}
        """Small values that other processes left in the store, as of the last sync."""
        self.visiting = False
        """A person is looking, so the next visit starts from what they see."""
        self._user = user
        self._loaded = False
        self._masked_for: tuple[bool, int] | None = None
        self._to_mask: Redactor | None = None
        self._visit_saved = self._pruned = 0.0

    async def sync(self, now: float, closing: bool = False) -> bool:
        """Save ours and load others'. Returns whether a report would now read differently."""
        if self.store is None:
            return False
        before = self.problem, self._loaded, self.timeline.acknowledged, self.notes
        try:
            await self._exchange(self.store, now, closing)
            self.problem = ""
        except StoreError as error:
            self.problem = str(error)
        return before != (self.problem, self._loaded, self.timeline.acknowledged, self.notes)

    def mask(self, redactor: Redactor) -> None:
        """Once for each new secret: in memory at once, and in the file at the next sync."""
        if (state := (self._loaded, len(redactor.secrets))) != self._masked_for:
            self._masked_for, self._to_mask = state, redactor
            self.timeline.mask(redactor)

    async def close(self, now: float) -> None:
        if self.store:
            try:
                if not self.problem:
                    await self.sync(now, closing=True)
            finally:
                await self.store.close()

    async def acknowledge(self, finding: Finding, reason: str, seconds: float, now: float) -> None:
        if seconds > 0 and not reason.strip():
            raise Refused("Give a reason for silencing it.")
        if seconds > 0 and finding.verdict in ("ok", "idle"):
            raise Refused("It raises no alarm, so there is nothing to silence.")
        entry = Acknowledged(
            reason=reason.strip(),
            until=now + seconds,
            by=self._user.name,
            state=finding.state,
            measure=first_measure(finding),
        )
        if self.store:
            try:
                kept = entry if seconds > 0 else None
                await self.store.put("acknowledgements", finding.id, entry.until, kept)
            except StoreError as error:
                raise Refused(f"The history could not be written: {error}") from None
        self.timeline.recovered.discard(finding.id)
        self.timeline.acknowledged = self.timeline.acknowledged | {finding.id: entry}

    async def events(self, since: float, now: float, attempts: list[Attempt]) -> Events:
        """With what `watch` and other consoles have saved meanwhile."""
        stored: Iterable[tuple[str, Record]] = ()
        missing = []
        try:
            if self.store:
                stored = await self.store.records_without_samples(since)
        except StoreError as error:
            missing = [f"The history cannot be read: {error}"]
        visit = self.timeline.last_visit
        return Events(
            events=events_in(self._with_ours(stored, since), attempts, since, now),
            last_visit=instant(visit) if visit else None,
            missing=missing,
        )

    def _with_ours(
        self, stored: Iterable[tuple[str, Record]], since: float
    ) -> Iterator[tuple[str, Record]]:
        """One at a time, since Python would keep the memory of a whole second history."""
        only_ours = self.timeline.records.copy()
        for key, record in stored:
            ours = only_ours.pop(key, None)
            yield key, replace(ours, samples={}).joined(record) if ours else record
        yield from ((key, ours) for key, ours in only_ours.items() if ours.seen >= since)

    async def _exchange(self, store: Store, now: float, closing: bool) -> None:
        timeline = self.timeline
        if self._to_mask:
            masked_for = self._masked_for
            await store.mask(self._to_mask)
            if masked_for == self._masked_for:
                self._to_mask = None
        notes: dict[str, Any] = await store.all("notes", object)
        visit = notes.pop(VISIT, None)
        self.notes = notes
        if not self._loaded:
            timeline.last_visit = visit if isinstance(visit, float) else None
            timeline.load(await store.all("records", Record), now)
            self._loaded = True
        if saving := timeline.unsaved & timeline.records.keys():
            timeline.unsaved.clear()
            try:
                await store.join_records({key: timeline.records[key] for key in saving})
            except BaseException:
                timeline.unsaved |= saving
                raise
            if abs(now - self._pruned) > _PRUNE_SECONDS:
                await store.prune(min(now, time.time()))
                self._pruned = now
            timeline.forget_departed()
        for key in list(timeline.recovered):
            await store.put("acknowledgements", key, now, None)
            timeline.recovered.discard(key)
        timeline.acknowledged = await store.all("acknowledgements", Acknowledged)
        if self.visiting and (closing or saving or now - self._visit_saved > _VISIT_SECONDS):
            await store.put("notes", VISIT, now, float(now))
            self._visit_saved = now
