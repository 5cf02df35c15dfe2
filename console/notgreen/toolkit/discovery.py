"""What the systems' `discover` functions share."""

import importlib
import importlib.util
from collections.abc import Callable

from msgspec.structs import replace

from notgreen.model.errors import Absent, Unreadable
from notgreen.model.panes import PANES, Pane
from notgreen.readings.base import Unjudged
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope


def panes_of(package: str) -> tuple[Pane, ...]:
    return tuple(pane for pane in PANES if importlib.util.find_spec(f"{package}.{pane}"))


def pane_probes(package: str, scope: Scope, *found: object, detail: str = "") -> Outcome:
    """Collect `probes(scope, *found)` from each of the package's pane modules.

    Those functions touch no file: a hung workspace would take the whole system with it.
    """
    outcome = Outcome(detail=detail)
    system = package.rpartition(".")[2].replace("_", "-")
    for pane in panes_of(package):
        try:
            probes: list[Probe] = list(
                importlib.import_module(f"{package}.{pane}").probes(scope, *found)
            )
        except Exception as error:
            reason = (
                str(error) if isinstance(error, Unreadable) else f"unexpected config: {error!r}"
            )
            outcome.readings.append(
                Unjudged(pane=pane, system=system, owner="", subject=system, reason=reason)
            )
        else:
            outcome.probes += [replace(probe, scope=probe.scope or scope) for probe in probes]
    return outcome


def with_profiles(main: Callable[[], Outcome], profiles: list[Probe]) -> Outcome:
    """The main install and its profiles, which are read even if it is absent or broken."""
    try:
        outcome = main()
    except Absent as error:
        outcome = Outcome(state="absent", detail=str(error))
    except Unreadable as error:
        outcome = Outcome(state="unreadable", detail=str(error))
    outcome.probes += profiles
    return outcome
