"""A report as Prometheus metrics. The number of series has a bound, whatever is watched."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice

from prometheus_client import CollectorRegistry
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from notgreen import __version__
from notgreen.model.findings import Report, tally
from notgreen.model.panes import ALARMS, PANES, VERDICTS

_LONGEST_LABEL = 160
_ANSWERING = {"answering": 1, "listening": 1, "not-answering": 0, "partly-answering": 0}


class _ReportCollector(Collector):
    def __init__(self, latest: Callable[[], Report], most_series: int) -> None:
        self._latest = latest
        self._most_series = most_series

    def collect(self) -> Iterator[GaugeMetricFamily]:
        report = self._latest()
        yield _gauge("build_info", "The running release.", ["version"], {(__version__,): 1})
        yield _gauge(
            "verdict",
            "1 for the verdict on the whole box.",
            ["verdict"],
            {(verdict,): report.verdict == verdict for verdict in (*ALARMS, "ok")},
        )
        by_pane = {
            pane: tally(row for row in report.findings if row.pane == pane) for pane in PANES
        }
        yield _gauge(
            "findings",
            "Rows by pane and verdict. Silenced ones count as acknowledged or ignored.",
            ["pane", "verdict"],
            {
                (pane, verdict): by_pane[pane][verdict]
                for pane in PANES
                for verdict in (*VERDICTS, "acknowledged", "ignored")
            },
        )
        yield from self._alarms(report)
        yield from self._agents(report)
        yield from _sources(report)

    def _agents(self, report: Report) -> Iterator[GaugeMetricFamily]:
        agents = report.agents[: self._most_series]
        yield _gauge(
            "agent_answering",
            "1 if nothing keeps it from answering, 0 if something does, NaN if that is not known.",
            ["agent", "system", "place"],
            {(a.name, a.system, a.place): _ANSWERING.get(a.state, math.nan) for a in agents},
        )
        yield _gauge(
            "agent_state",
            "1 for the state of each agent.",
            ["agent", "system", "place", "state", "verdict"],
            {(a.name, a.system, a.place, a.state, a.verdict): 1 for a in agents},
        )
        yield _gauge(
            "agent_day_tokens",
            "The tokens that it used in the last 24 hours.",
            ["agent", "system", "place"],
            {(a.name, a.system, a.place): a.tokens for a in agents if a.tokens is not None},
        )
        yield _gauge(
            "agent_day_cost_dollars",
            "What it cost in the last 24 hours. There is no series if no call had a price.",
            ["agent", "system", "place"],
            {(a.name, a.system, a.place): a.cost for a in agents if a.cost is not None},
        )

    def _alarms(self, report: Report) -> Iterator[GaugeMetricFamily]:
        alarms = [row for row in report.findings if row.alarming and not row.cause]
        listed = alarms[: self._most_series]
        yield _gauge(
            "alarm",
            "1 for each alarm that follows from no other.",
            ["id", "pane", "system", "subject", "state", "verdict"],
            {(r.id, r.pane, r.system, r.subject, r.state, r.verdict): 1 for r in listed},
        )
        yield _gauge(
            "alarm_measure",
            "The main figure of an alarm, such as its restarts or its gap.",
            ["id", "measure"],
            {
                (row.id, name): value
                for row in listed
                for name, value in islice(row.measures.items(), 1)
            },
        )
        unlisted = len(alarms) - len(listed)
        yield _gauge("alarms_unlisted", "Alarms beyond watch.most_series.", [], {(): unlisted})


def _sources(report: Report) -> Iterator[GaugeMetricFamily]:
    systems = [s for s in report.sources if "/" not in s.name and s.state != "absent"]
    failing = Counter(
        source.name.partition("/")[0]
        for source in report.sources
        if source.state in ("unreadable", "timed-out")
    )
    yield _gauge(
        "source_up",
        "1 if every read of this system succeeded.",
        ["source"],
        {(system.name,): not failing[system.name] for system in systems},
    )
    yield _gauge(
        "source_examined_records",
        "How many records were looked at.",
        ["source"],
        {(system.name,): system.examined for system in systems},
    )
    read_at = max((s.read_at.timestamp() for s in report.sources if s.read_at), default=0)
    yield _gauge("last_read_timestamp_seconds", "When a read last answered.", [], {(): read_at})


def _gauge(
    name: str, meaning: str, labels: list[str], values: dict[tuple[str, ...], float]
) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"notgreen_{name}", meaning, labels=labels)
    cut = {tuple(text[:_LONGEST_LABEL] for text in key): value for key, value in values.items()}
    for key, value in cut.items():
        family.add_metric(key, float(value))
    return family


def registry(latest: Callable[[], Report], most_series: int) -> CollectorRegistry:
    made = CollectorRegistry()
    made.register(_ReportCollector(latest, most_series))
    return made
