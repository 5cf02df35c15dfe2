"""Spends an agent's bootstrap budget on its files, as OpenClaw does at the start of a turn."""

from pathlib import Path

from msgspec import Struct

from notgreen.access import files
from notgreen.model.errors import Absent, Unreadable
from notgreen.readings.budgets import BudgetFile, BudgetTotal, LeftOut, Share
from notgreen.readings.calls import call
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.agents import Agent
from notgreen.systems.openclaw.budgets.caps import Cap, caps_of
from notgreen.systems.openclaw.budgets.cutting import Cut, cut
from notgreen.systems.openclaw.budgets.records import records_of
from notgreen.systems.openclaw.budgets.releases import USER_CAP
from notgreen.systems.openclaw.budgets.reports import reports_of
from notgreen.systems.openclaw.budgets.selection import Selection
from notgreen.systems.openclaw.install import SYSTEM, Install
from notgreen.systems.openclaw.program import shown
from notgreen.text.counting import utf16_length
from notgreen.toolkit.budgets.editing import Editable, EditBudget
from notgreen.toolkit.budgets.encodings import with_encoding_checked
from notgreen.toolkit.budgets.prompt_files import Loaded, PromptFile, Span, unjudged, whole

_LEAST_ROOM = 64
_MISSING_NOTE = 23
"""The length of the note that stands for a missing file, less its path."""
_COUNTED = "characters as JavaScript counts them, without the space at the end"
_HINT = "Notes under memory/ have no limit, and the agent can search them."
_LINES_ESTIMATED = (
    "The size that reaches the model is from OpenClaw's own report. It differs from notgreen's "
    "estimate, so a few of the lines shown as cut may reach the model, and a few others may not."
)
_RISK = (
    "OpenClaw's trust in this file. If the agent later writes to a file that someone else has "
    "edited, OpenClaw marks it untrusted and stops loading it. It is safe to ask the agent to make "
    "this change instead"
)


class Bootstrap(Struct):
    files: list[Loaded]
    total: BudgetTotal | None
    """None where nothing is injected, or a file could not be measured."""


def read_bootstrap(scope: Scope, install: Install, agent: Agent) -> Bootstrap:
    return _spending(scope, install, agent).spend()


def read_with_memory(scope: Scope, install: Install, agent: Agent) -> tuple[Bootstrap, str]:
    """As if the memory file were there, with its name."""
    spending = _spending(scope, install, agent)
    name = spending.selection.expect_memory()
    return spending.spend(), name


def _spending(scope: Scope, install: Install, agent: Agent) -> "_Spending":
    if not files.exists(agent.workspace):
        if agent.settings.get("workspace") and files.exists(agent.folder):
            raise Unreadable(f"The agent's workspace, {agent.workspace}, is not there.")
        raise Absent(f"no {agent.workspace}")
    return _Spending(scope, install, agent)


class _Spending:
    def __init__(self, scope: Scope, install: Install, agent: Agent) -> None:
        self._install, self._agent = install, agent
        self._reports = reports_of(scope, install, agent)
        self._caps = caps = caps_of(scope, install, agent, self._reports)
        self._records = records_of(scope, install, agent, caps)
        self.selection = Selection(install, agent, caps.release, self._records)
        self._left = caps.total.chars
        self._total = BudgetTotal(
            system=SYSTEM,
            owner=agent.id,
            subject="bootstrap total",
            key="total",
            place=scope.place,
            folder=str(agent.workspace),
            cap=caps.total.chars,
            shares=[],
            counted=f"{_COUNTED}, after each file's own cut. The limit is {caps.total.origin}",
            raise_cap="",
        )

    def spend(self) -> Bootstrap:
        loaded: list[Loaded] = []
        for name in self.selection.names():
            try:
                found = self.selection.load(name)
            except Unreadable as error:
                loaded.append(unjudged(SYSTEM, self._agent.id, name, error))
                continue
            if found.text is not None:
                file = self._file(name, found.text, found.left_out)
                loaded.append(with_encoding_checked(file, found.raw))
            elif not found.left_out:
                self._missing(name)
        self._total.raise_cap = self._raising(self._caps.total, self._total.used)
        read = [file.reading for file in loaded if isinstance(file, PromptFile)]
        known = len(read) == len(loaded) and any(reading.total_id for reading in read)
        return Bootstrap(loaded, self._total if known else None)

    def _missing(self, name: str) -> None:
        """Its note is paid for even where, as for BOOTSTRAP.md, it is then kept from the prompt."""
        cost = min(_MISSING_NOTE + utf16_length(str(self._caps.workspace / name)), self._left)
        self._left -= cost
        self._total.shares.append(Share(f"{name} (missing)", cost, cost))

    def _file(self, name: str, text: str, left_out: LeftOut | None) -> PromptFile:
        path, cap = self._agent.workspace / name, self._caps.per_file
        used, sessions = utf16_length(text), self._caps.release.sessions(path.name)
        fixed = self._caps.release.reworked and path.name == "USER.md" and cap.chars >= USER_CAP
        reading = BudgetFile(
            system=SYSTEM,
            owner=self._agent.id,
            subject=name,
            path=str(path),
            used=used,
            cap=USER_CAP if fixed else cap.chars,
            injected=0,
            counted=f"{_COUNTED}. The limit is {'fixed for USER.md' if fixed else cap.origin}",
            raise_cap="" if fixed else self._raising(cap, used),
            seen_by=[kind for kind, gets in sessions.items() if gets],
            not_seen_by=[kind for kind, gets in sessions.items() if not gets],
            left_out=left_out,
        )
        return PromptFile(reading, text, whole(text) if left_out else self._inject(reading, text))

    def _inject(self, reading: BudgetFile, text: str) -> list[Span]:
        path, release = Path(reading.path), self._caps.release
        limit = min(self._caps.per_file.chars, self._left)
        reported = self._reports.left_after_cut(reading.subject, reading.used, limit)
        if reported and reading.used <= min(reading.cap, limit):
            reading.cap, reading.raise_cap = reported, ""
            reading.counted = f"{_COUNTED}. The limit is what OpenClaw last reported loading"
        kept = alone = cut(text, path.name, reading.cap, release)
        reading.total_id = self._total.id
        if self._left < reading.cap:
            reading.room = self._left if self._left >= _LEAST_ROOM else 0
            kept = cut(text, path.name, reading.limit, release) if reading.room else alone
        if reported and reported != kept.injected:
            reading.caveat = _LINES_ESTIMATED
            kept = Cut(reported, kept.hidden)
            alone = kept if reading.room is None else alone
        reading.injected = min(kept.injected, self._left) if reading.limit else 0
        self._left -= reading.injected
        self._total.shares.append(Share(reading.subject, alone.injected, reading.injected))
        if not reading.limit:
            return whole(text)
        risk = _RISK if reading.subject in self._records.origins else ""
        target = Editable(
            path=path, counting="utf16-end-trimmed", cap=reading.limit, hint=_HINT, risk=risk
        )
        reading.offers = {"compact": call(EditBudget, target)}
        return kept.hidden

    def _raising(self, cap: Cap, needed: int) -> str:
        roomy = (max(needed, cap.chars) * 6 // 5 // 1000 + 1) * 1000
        return shown(self._install, "config", "set", cap.key, str(roomy))
