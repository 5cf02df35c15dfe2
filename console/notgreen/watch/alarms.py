"""Decides what is worth saying, and when. Pure: reports and the clock in, news out."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from notgreen.config.watch import Watch
from notgreen.model.findings import Finding, Report
from notgreen.model.panes import ALARMS, Verdict

Kind = Literal["alert", "reminder", "recovery", "test"]
GONE = "gone"
"""The state of a row that vanished. Its alarm is over, but nobody saw it get well."""

_RELAPSE_WITHIN = 86400.0
_MOST_DOUBLINGS = 6
_CONSEQUENCES_LISTED = 20


class Item(Struct, kw_only=True):
    """A finding as an alert gives it: without memory, chat or log text."""

    id: str
    pane: str
    system: str
    owner: str
    subject: str
    state: str
    verdict: Verdict
    says: str
    really: str
    remedy: str = ""
    causes: list[str] = []
    """The first of the rows that follow from it."""


class Episode(Struct, kw_only=True):
    """One spell of trouble, which lasts through any flapping. It is stored."""

    began: float
    told: Item | None = None
    """The worst that was said of it."""
    told_at: float = 0.0
    well_since: float | None = None
    over: bool = False
    relapses: int = 0


Episodes = dict[str, Episode]
News = dict[Kind, list[Item]]


def news_in(report: Report, episodes: Episodes, settings: Watch, now: float) -> News:
    """Brings `episodes` up to date."""
    rows = {row.id: row for row in report.findings}
    following: dict[str, list[Finding]] = {}
    loud: list[Finding] = []
    for row in report.findings:
        if row.alarming and (root := _root(row, rows)) is not row:
            following.setdefault(root.id, []).append(row)
        elif row.alarming:
            loud.append(row)
    fresh = [row for row in loud if _is_due(row, episodes, settings, now)]
    standing = [row for row in loud if not _is_worse(row, episodes[row.id])]
    oldest = min((episodes[row.id].told_at for row in standing), default=now)
    # All at once, so that there is one reminder a day however many alarms stand.
    reminded = standing if 0 < settings.remind_every <= now - oldest else []
    news: News = {}
    said: dict[Kind, list[Finding]] = {"alert": fresh, "reminder": reminded}
    for kind in said:
        for row in said[kind]:
            item, episode = _item(row, following.get(row.id, [])), episodes[row.id]
            episode.told, episode.told_at = item if _is_worse(row, episode) else episode.told, now
            news.setdefault(kind, []).append(item)
    if recovered := _recoveries(report, rows, episodes, settings, now):
        news["recovery"] = recovered
    return news


def _root(row: Finding, rows: dict[str, Finding]) -> Finding:
    seen = {row.id}
    root = row
    while root.cause in rows and root.cause not in seen:
        root = rows[root.cause]
        seen.add(root.id)
    return root if root.alarming else row


def _is_due(row: Finding, episodes: Episodes, settings: Watch, now: float) -> bool:
    episode = episodes.get(row.id)
    if episode is None or episode.over:
        relapses = episode.relapses + 1 if episode else 0
        episode = episodes[row.id] = Episode(began=now, relapses=relapses)
    episode.well_since = None
    return _is_worse(row, episode) and now - episode.began >= settings.debounce


def _is_worse(row: Finding, episode: Episode) -> bool:
    told = episode.told
    return told is None or ALARMS.index(row.verdict) < ALARMS.index(told.verdict)


def _recoveries(
    report: Report, rows: dict[str, Finding], episodes: Episodes, settings: Watch, now: float
) -> list[Item]:
    blind = {row.pane for row in report.findings if "source_state" in row.facts}
    recovered = []
    for key, episode in list(episodes.items()):
        row, (pane, _, rest) = rows.get(key), key.partition("/")
        # A row behind a source that cannot be read is unseen, which is no recovery.
        unseen = row is None and pane in blind and not rest.startswith("source/")
        if episode.over:
            if now - (episode.well_since or 0) > _RELAPSE_WITHIN:
                del episodes[key]
        elif unseen or (row and row.verdict in ALARMS):
            episode.well_since = None
        else:
            episode.well_since = now if episode.well_since is None else episode.well_since
            hold = settings.recover_after * 2 ** min(episode.relapses, _MOST_DOUBLINGS)
            if now - episode.well_since < hold:
                continue
            if episode.told is None and not episode.relapses:
                del episodes[key]
            elif episode.told:
                state, really = (row.state, row.really) if row else (GONE, "it is no longer there")
                recovered.append(replace(episode.told, state=state, really=really, remedy=""))
            episode.over = True
    return recovered


def _item(row: Finding, following: list[Finding]) -> Item:
    causes = [f"{other.subject} ({other.state})" for other in following[:_CONSEQUENCES_LISTED]]
    if len(following) > len(causes):
        causes.append(f"and {len(following) - len(causes):,} more")
    return Item(
        id=row.id,
        pane=row.pane,
        system=row.system,
        owner=row.owner,
        subject=row.subject,
        state=row.state,
        verdict=row.verdict,
        says=row.says,
        really=row.really,
        remedy=row.evidence.remedy,
        causes=causes,
    )
