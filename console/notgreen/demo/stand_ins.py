"""What stands in for the programs that the demo does not have.

Each does to the demo's files what its program would do, so the usual readers see the result.
"""

import json
import time
from abc import abstractmethod
from collections.abc import Callable
from pathlib import Path

from notgreen.access import files
from notgreen.demo.stage import Stage
from notgreen.model.evidence import Lines
from notgreen.model.fixes import Fix, Options, Preview, Result, Work, judged
from notgreen.readings.scope import Scope

Step = tuple[str, Callable[[], None]]
_HARMLESS = "A stand-in plays {}. Nothing real is touched."
_PACE_SECONDS = 0.4
"""Long enough for each step to be read."""


class StandInFix(Fix):
    program: str
    """What its stand-in plays."""
    summary: str
    could_lose: tuple[str, ...] = ()

    def __init__(self, scope: Scope, system: str, owner: str, subject: str) -> None:
        self.scope, self.system, self.owner, self.subject = scope, system, owner, subject
        self.stage = Stage(scope.home, scope.now or time.time())

    @abstractmethod
    def steps(self) -> list[Step]: ...

    def preview(self, options: Options) -> Preview:
        return Preview(
            target=f"{self.subject} (demo stand-in)",
            steps=[*(text for text, _ in self.steps()), "Read again, to see whether that helped"],
            lock=f"demo {self.system}",
            could_lose=list(self.could_lose),
            blocks=[Lines("This is the demo", [_HARMLESS.format(self.program)])],
        )

    def run(self, options: Options, work: Work) -> Result:
        for text, take in self.steps():
            work.step(text)
            time.sleep(_PACE_SECONDS)
            take()
        work.step("Read again")
        return judged(work, work.look(), self.summary)


def orders(scope: Scope) -> dict[str, str]:
    """The last order that each unit or gateway was given: "restart" or "disable"."""
    given: dict[str, str] = files.read_json(_orders_file(scope)) or {}
    return given


def give_order(scope: Scope, name: str, order: str) -> None:
    draft = _orders_file(scope).with_suffix(".new")
    draft.write_text(json.dumps(orders(scope) | {name: order}), "utf-8")
    draft.replace(_orders_file(scope))


def _orders_file(scope: Scope) -> Path:
    return scope.home / "stand-ins.json"
