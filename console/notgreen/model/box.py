"""All that the console knows of a box, whether it is this one or many behind SSH."""

from collections.abc import AsyncIterator, Callable
from typing import Protocol

from notgreen.model.answers import WhyReply
from notgreen.model.events import Events
from notgreen.model.findings import Finding, Report
from notgreen.model.fixes import Attempt, Options, Preview
from notgreen.model.pages import Holder, Page


class Box(Protocol):
    """No method blocks. Text that comes back is redacted and free of control characters."""

    @property
    def report(self) -> Report: ...

    @property
    def read_only(self) -> bool: ...

    @property
    def alive_at(self) -> float:
        """The epoch at which a read last answered. It stands still when reading has stopped."""

    async def run(self, on_report: Callable[[Report], None]) -> None:
        """Keep reading until cancelled, and call back when the report has changed."""

    def refresh(self, deep: bool = False) -> None:
        """Read everything again. Raises `Refused` for a deep read of a read-only box."""

    async def logs(self, finding: Finding) -> list[str]:
        """Recent log lines, oldest first. Raises `Unreadable`."""

    async def page(self, holder: Holder, kind: str, question: str = "") -> Page:
        """One of the `pages` of a row or an agent, as it is now. Raises `Unreadable`."""

    async def preview(self, finding: Finding, fix: str, options: Options) -> Preview:
        """Raises `Refused`."""

    def fix(
        self, finding: Finding, fix: str, options: Options, previewed: Preview
    ) -> AsyncIterator[Attempt]:
        """Start the fix and follow it to its result. It goes on if the caller stops listening."""

    async def audit(self) -> list[Attempt]:
        """Past and running attempts, newest first."""

    async def events(self, since: float) -> Events:
        """What has happened since that epoch."""

    async def acknowledge(self, finding: Finding, reason: str, seconds: float) -> None:
        """Silence a finding for a time; zero seconds takes that back. Raises `Refused`."""

    async def ignore(self, finding: Finding, reason: str) -> None:
        """Silence its present state for good, in the config of its own box. Raises `Refused`."""

    def why(self, text: str) -> AsyncIterator[WhyReply]: ...
