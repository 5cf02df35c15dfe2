"""Makes the rows of one owner's extensions."""

from pathlib import Path

from notgreen.readings.base import Reading, Unjudged
from notgreen.readings.probes import Outcome
from notgreen.readings.setup import Extension, Kind, Status
from notgreen.toolkit.setup.skills import Described

DISABLED = Status("off", "is switched off")
FOR_ANOTHER_SYSTEM = Status("off", "is meant for another operating system")


class Extensions:
    def __init__(self, system: str, owner: str, really_from: str = "") -> None:
        self._system = system
        self._owner = owner
        self._really_from = really_from
        self.readings: list[Reading] = []

    def add(
        self, kind: Kind, name: str, status: Status, declared_in: Path, config_id: str = ""
    ) -> None:
        self.readings.append(
            Extension(
                system=self._system,
                owner=self._owner,
                subject=name,
                key=f"{kind}:{name}",
                kind=kind,
                status=status,
                declared_in=str(declared_in),
                really_from=self._really_from,
                config_id=config_id,
            )
        )

    def add_described(self, kind: Kind, found: Described, status: Status) -> None:
        if not found.unreadable:
            self.add(kind, found.name, status, found.path)
        elif found.unreadable.endswith("broken symbolic link"):
            remedy = f"Point {found.path.parent} at a folder that exists, or remove it."
            gone = Status("not-loaded", "is a link to something that is gone", remedy=remedy)
            self.add(kind, found.name, gone, found.path)
        else:
            self.readings.append(
                Unjudged(
                    pane="setup",
                    system=self._system,
                    owner=self._owner,
                    subject=found.name,
                    key=f"{kind}:{found.name}",
                    reason=found.unreadable,
                )
            )

    @property
    def outcome(self) -> Outcome:
        return Outcome(readings=self.readings, examined=len(self.readings))


def lacking(what: str, names: list[str], remedy: str) -> Status:
    """`what` is "program", "variable" or "setting"."""
    several = len(names) > 1
    needed = f"the {what}{'s' * several} {', '.join(names)}"
    reason = f"needs {needed}, which {'are' if several else 'is'} missing"
    return Status("not-loaded", reason, remedy=remedy)
