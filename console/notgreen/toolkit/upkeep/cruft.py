"""The row that counts a folder's leftovers, and offers to tidy them."""

from pathlib import Path

from notgreen.readings.calls import Call, call
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope
from notgreen.readings.upkeep import Cruft, Kind
from notgreen.toolkit.upkeep.leftovers import Sweep
from notgreen.toolkit.upkeep.tidy import Tidy

_LARGEST_SHOWN = 20
_EVERY = 600.0


def cruft_probe(system: str, owner: str, subject: str, folder: Path, sweep: Call) -> Probe:
    """`sweep` returns a `Sweep`. The fix calls it again, so it moves only what is cruft then."""
    read = call(read_cruft, system, owner, subject, folder, sweep)
    name = "-".join(filter(None, ("upkeep", subject, owner)))
    return Probe(name=name, panes=("upkeep",), read=read, path=folder, every=_EVERY)


def read_cruft(
    scope: Scope, system: str, owner: str, subject: str, folder: Path, sweep: Call
) -> Outcome:
    swept: Sweep = sweep(scope)
    totals: dict[Kind, tuple[int, int]] = {}
    for each in swept.leftovers:
        number, size = totals.get(each.kind, (0, 0))
        totals[each.kind] = number + 1, size + each.bytes
    cruft = Cruft(
        system=system,
        owner=owner,
        subject=subject,
        offers={"tidy": call(Tidy, swept.root, f"{folder} {subject}", sweep)},
        folder=str(folder),
        totals=totals,
        largest=sorted(swept.leftovers, key=lambda each: -each.bytes)[:_LARGEST_SHOWN],
        kept=swept.kept,
    )
    return Outcome(readings=[cruft], examined=swept.examined, detail=str(folder))
