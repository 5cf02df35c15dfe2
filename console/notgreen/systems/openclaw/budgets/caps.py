"""The release that an agent runs on, and the caps in force for it."""

import math
from pathlib import Path

from msgspec import Struct

from notgreen.access import files, tracking
from notgreen.access.shapes import dig
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.agents import Agent
from notgreen.systems.openclaw.budgets.releases import NEWEST, Release
from notgreen.systems.openclaw.budgets.reports import Report, Reports
from notgreen.systems.openclaw.install import Install, Version


class Cap(Struct):
    chars: int
    key: str
    """The config key that sets it."""
    origin: str


class Caps(Struct):
    release: Release
    per_file: Cap
    total: Cap
    workspace: Path
    """As OpenClaw spells it, which on a copy is not where we read it."""


def caps_of(scope: Scope, install: Install, agent: Agent, reports: Reports) -> Caps:
    report = reports.newest
    release = Release(install.version or _likely_version(install, report, reports.in_database))

    def cap(name: str, default: int, reported: int | None) -> Cap:
        own = agent.entry.get(name) if release.has_agent_caps else None
        shared = dig(install.settings, "agents", "defaults", name)
        key = f"{_entry_key(install, agent) if own is not None else 'agents.defaults'}.{name}"
        value = shared if own is None else own
        if type(value) in (int, float) and 1 <= value < math.inf:
            return Cap(int(value), key, f"set by {key}")
        if install.version:
            return Cap(default, key, f"the default of {install.release}")
        if reported:
            return Cap(reported, key, "the one that OpenClaw last reported")
        return Cap(default, key, "assumed, because the release is not known")

    workspace = Path(report.workspace_dir) if scope.foreign and report.workspace_dir else None
    if scope.original_home and agent.workspace.is_relative_to(scope.home):
        workspace = scope.original_home / agent.workspace.relative_to(scope.home)
    return Caps(
        release,
        cap("bootstrapMaxChars", release.file_cap, report.bootstrap_max_chars),
        cap("bootstrapTotalMaxChars", release.total_cap, report.bootstrap_total_max_chars),
        workspace or agent.workspace,
    )


def _entry_key(install: Install, agent: Agent) -> str:
    if dig(install.settings, "agents", "entries"):
        return f"agents.entries.{agent.id}"
    return f"agents.list[{[each.id for each in install.agents].index(agent.id)}]"


def _likely_version(install: Install, report: Report, in_database: bool) -> Version:
    """A release that keeps its stores, and reports its caps, as this one does."""
    with tracking.unwatched():
        has_database, split_jobs, inline_jobs = (
            files.exists(install.state_dir / name)
            for name in ("state/openclaw.sqlite", "cron/jobs-state.json", "cron/jobs.json")
        )
    if in_database or not (report.bootstrap_max_chars or split_jobs or inline_jobs):
        return NEWEST
    if has_database:
        return 2026, 7, 1
    if report.bootstrap_total_max_chars == 150_000 and not split_jobs:
        return 2026, 4, 14
    return (2026, 4, 15) if inline_jobs and not split_jobs else (2026, 5, 28)
