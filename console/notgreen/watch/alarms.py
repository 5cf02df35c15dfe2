"""Decides which alarms stand and which have ended. Pure: reports and the clock in."""

import zlib

from msgspec import Struct

from notgreen.config.watch import Watch
from notgreen.model.belonging import RUN_BY
from notgreen.model.findings import Finding, Report
from notgreen.model.ids import CONNECTION, parts_of, source_of
from notgreen.model.panes import ALARMS
from notgreen.watch.items import GONE, Alarm, Item

_DAY = 86400.0
_MOST_DOUBLINGS = 6
_GATHER_SECONDS = 15.0
_UNDECIDED = ("unproven", "starting", "waiting", "loading", "unprobed", "not-run")
"""States that say only that nobody knows yet."""


class Episode(Struct, kw_only=True):
    """One spell of trouble, which lasts through any flapping. It is stored."""

    began: float
    due: bool = False
    """It has lasted long enough to be told."""
    well_since: float | None = None
    well_as: str = ""
    """The verdict that it has had since then."""
    over: bool = False
    relapses: int = 0
    follows: str = ""
    """The id of the alarm that last explained it."""
    symptom: str = ""
    """Its state and error at that time."""
    told: Item | None = None
    """Written only by releases that told every channel at once, as is `told_at`."""
    told_at: float = 0.0


Episodes = dict[str, Episode]


class Situation:
    """What one report comes to. Making it brings `episodes` up to date."""

    def __init__(self, report: Report, episodes: Episodes, settings: Watch, now: float) -> None:
        self.report = report
        self.rows = {row.id: row for row in report.findings}
        self.episodes = episodes
        self._settings = settings
        self._now = now
        self._blind = {
            parts_of(row.id)[:2] for row in report.findings if "source_state" in row.facts
        }
        self._troubled = _in_trouble(report.findings)
        self._note_endings()
        alarms = self._grouped()
        self._note_beginnings([alarm.row for alarm in alarms])
        self.standing = {a.row.id: a for a in alarms if episodes[a.row.id].due}
        """The alarms that every channel should know of, each with what follows from it."""
        self._open_causes = {each.follows or key for key, each in episodes.items() if not each.over}

    def has_ended(self, key: str) -> bool:
        episode = self.episodes.get(key)
        return (episode is None or episode.over) and self._is_calm(key)

    def bears_out(self, recovery: Item) -> bool:
        row = self.rows.get(recovery.id)
        works = row.verdict == "ok" if row else recovery.state == GONE
        return self.has_ended(recovery.id) and (works or not recovery.recovered)

    def ends_with_others(self, key: str) -> bool:
        """Whether its cause, or something else that this took down, is still to recover."""
        episode = self.episodes.get(key)
        return bool(episode and episode.follows and episode.follows in self._open_causes)

    def left_behind(self, key: str) -> list[Finding]:
        """What that alarm took down, and is not yet well."""
        rows = (row for row in self.report.findings if row.alarming)
        return [row for row in rows if self.episodes[row.id].follows == key]

    def _grouped(self) -> list[Alarm]:
        alarming = [row for row in self.report.findings if row.alarming]
        following: dict[str, list[Finding]] = {}
        first: list[Finding] = []
        for row in alarming:
            episode = self.episodes.get(row.id)
            if episode is None or episode.over:
                relapses = episode.relapses + 1 if episode else 0
                episode = self.episodes[row.id] = Episode(began=self._now, relapses=relapses)
            if (root := _root(row, self.rows)) is row:
                first.append(row)
            else:
                episode.follows, episode.symptom = root.id, _symptom(row)
                following.setdefault(root.id, []).append(row)
        return [Alarm(row, following.get(row.id, [])) for row in first if not self._lingers(row)]

    def _lingers(self, row: Finding) -> bool:
        """A chat stays unanswered after its login is repaired. That is no news until it changes."""
        episode = self.episodes[row.id]
        cause, its_row = self.episodes.get(episode.follows), self.rows.get(episode.follows)
        if cause is None or not cause.due:
            return False
        unchanged = episode.symptom == _symptom(row)
        if cause.over:
            episode.due |= unchanged  # so that it goes out with the cause's recovery
            return False
        still_bad = its_row is not None and its_row.verdict in ("fail", "warn")
        if unchanged and (row.cause == episode.follows or not still_bad):
            return True
        episode.follows, episode.began = "", self._now
        return False

    def _note_beginnings(self, rows: list[Finding]) -> None:
        """One that is due waits a moment for others that nearly are: one may be its cause."""
        debounce = self._settings.debounce
        untold = [episode for row in rows if not (episode := self.episodes[row.id]).due]
        left = [episode.began + debounce - self._now for episode in untold]
        latest = min(left, default=0) + min(debounce, _GATHER_SECONDS)
        if not any(0 < seconds <= latest for seconds in left):
            for episode, seconds in zip(untold, left, strict=True):
                episode.due = seconds <= 0

    def _note_endings(self) -> None:
        now = self._now
        for key, episode in list(self.episodes.items()):
            row = self.rows.get(key)
            verdict = row.verdict if row else ""
            episode.began = min(episode.began, now)  # the clock may have been set back
            if not episode.over and not self._is_calm(key):
                episode.well_since = None
                continue
            if episode.well_since is None or not (episode.over or episode.well_as == verdict):
                episode.well_since, episode.well_as = now, verdict
            episode.well_since = min(episode.well_since, now)
            well_for = now - episode.well_since
            if episode.over:
                if well_for > _DAY:
                    del self.episodes[key]
            elif well_for >= self._hold(episode, row):
                episode.over = True
                if not (episode.due or episode.relapses or episode.follows):
                    del self.episodes[key]

    def _hold(self, episode: Episode, row: Finding | None) -> float:
        if episode.due and row and row.state in _UNDECIDED:
            return _DAY
        return float(self._settings.recover_after * 2 ** min(episode.relapses, _MOST_DOUBLINGS))

    def _is_calm(self, key: str) -> bool:
        row, (host, pane, _) = self.rows.get(key), parts_of(key)
        if row is not None:
            return row.verdict == "ok" or key not in self._troubled
        # A row behind a source that cannot be read is unseen, which is no recovery.
        unseen = pane in self.report.reading or host + CONNECTION in self.rows
        unseen |= (host, pane) in self._blind and not source_of(key)
        return not unseen and key not in self._troubled


def _in_trouble(findings: list[Finding]) -> set[str]:
    """A unit that no longer loops because it was stopped has not recovered: its gateway is down."""
    alarms = [row for row in findings if row.verdict in ALARMS]
    runners = {parts_of(row.id)[0] + unit for row in alarms if (unit := row.facts.get(RUN_BY))}
    return {row.id for row in alarms} | runners


def _symptom(row: Finding) -> str:
    return f"{row.state} {zlib.crc32(row.quote.encode())}"  # a quote may not be stored


def _root(row: Finding, rows: dict[str, Finding]) -> Finding:
    """The deepest cause that is not silenced. Rows that blame each other agree on one."""
    chain = [row.id]
    while (cause := rows[chain[-1]].cause) in rows:
        if cause in chain:
            start = chain.index(cause)
            chain[start:] = sorted(chain[start:])
            break
        chain.append(cause)
    return next(rows[key] for key in reversed(chain) if rows[key].alarming)
