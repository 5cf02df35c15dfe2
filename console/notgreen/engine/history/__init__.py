from pathlib import Path

from notgreen.model.findings import Finding
from notgreen.model.past import Past
from notgreen.model.scope import Account


class History:
    def __init__(self, path: Path | None, user: Account) -> None:
        self.past = Past()

    async def open(self) -> None: ...
    async def sync(self) -> bool:
        return False

    async def close(self) -> None: ...
    def observe(self, findings: list[Finding], now: float, complete: bool) -> list[Finding]:
        return findings
