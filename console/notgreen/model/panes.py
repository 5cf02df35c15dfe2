"""The panes, and the verdict of every state in each."""

from typing import Literal, get_args

Verdict = Literal["fail", "unknown", "warn", "note", "idle", "ok"]
Pane = Literal[
    "units", "jobs", "mounts", "budgets", "index", "sessions", "models", "recall", "upkeep"
]

VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
"""Worst first."""
ALARMS: tuple[Verdict, ...] = ("fail", "unknown", "warn")
PANES: tuple[Pane, ...] = get_args(Pane)


def _states(**names_by_verdict: str) -> dict[str, Verdict]:
    names_by_verdict["unknown"] = "unknown"
    return {
        state: verdict
        for verdict in VERDICTS
        for state in names_by_verdict.get(verdict, "").split()
    }


STATES: dict[Pane, dict[str, Verdict]] = {
    "units": _states(
        fail="ghost crash-loop failed down",
        warn="no-linger",
        note="restarted poller ignored-exit",
        idle="stopped starting unwatched",
        ok="running",
    ),
    "jobs": _states(
        fail="never-ran skipping stuck failing broken overdue",
        warn="undelivered hollow",
        note="unproven",
        idle="not-due disabled resting",
        ok="ok",
    ),
    "mounts": _states(fail="hung dead unmounted", warn="slow read-only full", idle="idle", ok="ok"),
    "budgets": _states(
        fail="truncated dropped blocked unreadable",
        warn="over full drifted unused",
        note="near",
        idle="off",
        ok="ok",
    ),
    "index": _states(
        fail="burnt frozen empty mismatched write-only cannot-embed",
        warn="gap backlog keyword-only drops-chunks",
        note="draining unreachable outside",
        idle="off",
        ok="ok",
    ),
    "sessions": _states(
        warn="pinned bloated", note="heavy unsaved pinned-default", idle="unmeasured", ok="ok"
    ),
    "models": _states(
        fail="wrong-model unreachable cooling-down no-answer tools-refused",
        warn="small-window no-fallback ran-out tools-dropped",
        note="shared-fallback asleep strict-schemas",
        idle="unused loading unprobed",
        ok="ok",
    ),
    "recall": _states(
        fail="stale not-capturing unanswered wrong-project mismatch broken-trace",
        warn="never-searched buried",
        idle="not-run unused",
        ok="ok",
    ),
    "upkeep": _states(
        fail="undeliverable watch-stopped",
        warn="narrow-scope unrouted oversized",
        note="behind cruft no-history",
        ok="ok",
    ),
}
"""Each pane's states, worst first: of a subject's troubles, the earliest here is shown."""


def worst_first(pane: Pane, states: list[str]) -> list[str]:
    return sorted(states, key=list(STATES[pane]).index)
