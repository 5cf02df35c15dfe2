"""What the systems' `discover` functions share."""

import importlib
import importlib.util
import pkgutil
from collections.abc import Callable
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from notgreen.model.errors import Absent, Unreadable
from notgreen.model.panes import PANES, Pane
from notgreen.readings.base import Unjudged
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope


@cache
def panes_of(package: str) -> tuple[Pane, ...]:
    return tuple(pane for pane in PANES if importlib.util.find_spec(f"{package}.{pane}"))


def pane_probes(package: str, scope: Scope, *found: object, detail: str = "") -> Outcome:
    """Collect `probes(scope, *found)` from each of the package's pane modules.

    Those functions touch no file: a hung workspace would take the whole system with it.
    """
    _require_pane_names(package)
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


@cache
def _require_pane_names(package: str) -> None:
    """Nothing would ever call a misnamed module, so its rows would silently be missing."""
    (folder,) = importlib.import_module(package).__path__
    rule = f"name it after one of these panes: {', '.join(PANES)}"
    for module in pkgutil.iter_modules([folder]):
        path = Path(folder, module.name + ("/__init__.py" if module.ispkg else ".py"))
        if module.name not in PANES and path.is_file() and b"\ndef probes(" in path.read_bytes():
            raise Unreadable(f"{package}.{module.name} has probes, but feeds no pane; {rule}")
    if not panes_of(package):
        raise Unreadable(f"{package} has no module that feeds a pane; add one, and {rule}")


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
