"""notgreen's own rows: `watch`, its alert channels, and the history."""

from collections.abc import Iterator, Mapping

import msgspec

from notgreen.model.evidence import Evidence
from notgreen.model.findings import Finding
from notgreen.model.platform import on_mac
from notgreen.readings.base import Reading
from notgreen.readings.watch import HEARTBEAT, LISTENER, MAC_LOG, NOTE, TEXTFILE, UNIT, WatchStatus
from notgreen.text.wording import count, local_time, sentence

_MISSED_BEATS = 3
_SLACK_SECONDS = 10.0
_OTHER_FAILURES = {
    HEARTBEAT: (
        "The heartbeat is not accepted, so nobody would notice if this box died.",
        "Check watch.heartbeat_url, and that its check still exists.",
    ),
    LISTENER: (
        "The metrics are not served, because their port cannot be opened.",
        "Free that port or choose another. It is tried again by itself.",
    ),
    TEXTFILE: (
        "The metrics file cannot be written, so Prometheus sees old figures.",
        "Check its folder. It is tried again by itself.",
    ),
}


def watch_findings(notes: Mapping[str, object], now: float) -> Iterator[Finding]:
    try:
        status = msgspec.convert(notes.get(NOTE), WatchStatus)
    except msgspec.ValidationError:  # it has never run here
        return
    watch = _row("watch")
    logs = f"tail -n 30 ~/{MAC_LOG}" if on_mac() else f"journalctl --user -u {UNIT} -n 30"
    if status.stopped or now - status.at > _MISSED_BEATS * status.every + _SLACK_SECONDS:
        evidence = Evidence(
            remedy="Start it again. If you no longer want it, run `notgreen watch --uninstall`.",
            snippet="notgreen watch --install",
            command=logs,
        )
        really = f"No alerts are sent: watch was last seen at {local_time(status.at)}."
        says = "stopped" if status.stopped else "running"
        yield watch.finding("watch-stopped", says=says, really=really, evidence=evidence)
        return
    channels = count(status.channels, "alert channel")
    yield watch.finding("ok", says="running", really=f"It is running, with {channels}.")
    for label, failure in status.failures.items():
        really, remedy = _OTHER_FAILURES.get(label) or (
            f"Alerts do not reach {label}, with {count(failure.waiting, 'message')} waiting.",
            "Check the channel's address and login. Delivery is tried again by itself.",
        )
        yield channel_row(label).finding(
            "undeliverable",
            says="configured",
            really=really,
            quote=failure.error,
            facts={"waiting": failure.waiting},
            evidence=Evidence(
                remedy=remedy,
                snippet="" if label in _OTHER_FAILURES else "notgreen watch --test-alert",
                command=logs,
            ),
        )


def history_trouble(problem: str) -> Finding:
    remedy = (
        "Every check still runs, but trends, acknowledgements and the audit log are not kept. "
        "Free some space, or move a damaged file away. notgreen then starts a new one."
    )
    return _row("history").finding(
        "no-history",
        says="",
        really=sentence(f"The history is not being saved: {problem}"),
        evidence=Evidence(remedy=remedy),
    )


def channel_row(label: str) -> Reading:
    return _row(label if label in (LISTENER, TEXTFILE) else f"alert {label}")


def _row(subject: str) -> Reading:
    return Reading(pane="upkeep", system="notgreen", owner="", subject=subject)
