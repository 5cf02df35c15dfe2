"""What one engine reads."""

import importlib.util
import os
import pickle
import pkgutil
from functools import cache
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from notgreen.config import Config
from notgreen.engine.found_homes import found_scopes
from notgreen.model.panes import PANES, Pane
from notgreen.readings.calls import Call
from notgreen.readings.enclosure import Enclosure
from notgreen.readings.homes import FoundHome
from notgreen.readings.probes import Probe
from notgreen.readings.scope import Scope

OWN_CONFIG = "notgreen-config"
_SYSTEMS = "notgreen.systems"


class Plan(Struct, kw_only=True):
    scope: Scope
    """The main home. It is replaced when the config is edited."""
    config_file: Path | None = None
    always_read_only: bool = False
    """Whatever the config comes to say."""
    panes: tuple[Pane, ...] = PANES
    history: Path | None = None
    """Our store. Without one, history lasts as long as the process."""
    scripted: tuple[Probe, ...] = ()
    """Reads beside the systems' own."""
    watched_since: float | None = None
    """The demo dates every row that its history does not name from then."""
    demo: bool = False
    found: tuple[FoundHome, ...] = ()
    """What the sources have come across. It is replaced as they are read."""

    @property
    def scopes(self) -> list[Scope]:
        """Every home that is read."""
        found = (
            scope
            for system in {each.system for each in self.found}
            for scope in self._found(system)
        )
        return [*self.scope.named_homes(), *sorted(found, key=lambda scope: scope.place)]

    def scopes_of(self, system: str) -> list[Scope]:
        """The homes in which a system is looked for, with the containers that run it."""
        used: dict[Path, Enclosure] = {}
        for each in sorted(self.found, key=lambda each: each.standby):
            if each.system == system and each.enclosure:
                used.setdefault(each.enclosure.folder, each.enclosure)
        scopes = [*self.scope.named_homes(), *self._found(system)]
        return [replace(scope, enclosures=tuple(used.values())) for scope in scopes]

    def _found(self, system: str) -> list[Scope]:
        return found_scopes(self.scope, [each for each in self.found if each.system == system])

    def wants(self, probe: Probe) -> bool:
        if any(pane in self.panes for pane in probe.panes):
            return True
        return probe.finds_homes and self.panes != ("mounts",)

    def take(self, config: Config) -> None:
        read_only = self.always_read_only or config.read_only
        self.scope = replace(self.scope, config=config, read_only=read_only)

    def roots(self, once: bool = True) -> list[Probe]:
        """One probe for each system in each home. No system is imported here."""
        finders = {name for name, modules in _modules().items() if "homes" in modules}
        return [
            *(
                Probe(
                    name=name.replace("_", "-") + (f"@{scope.place}" if scope.place else ""),
                    # A system with no pane is read all the same, and told what it lacks.
                    panes=panes or (("units",) if name in finders else PANES),
                    finds_homes=name in finders,
                    read=Call(f"{_SYSTEMS}.{name}", "discover"),
                    scope=scope,
                    path=scope.home,
                )
                for name, panes in systems().items()
                if name.replace("_", "-") not in left_out()
                for scope in self.scopes_of(name.replace("_", "-"))
            ),
            *(
                Probe(
                    name="home" + (f"@{scope.place}" if scope.place else ""),
                    panes=self._pane_for("upkeep"),
                    read=Call("notgreen.engine.homes", "require_home"),
                    scope=scope,
                    path=scope.home,
                )
                for scope in self.scope.named_homes()
                if scope.foreign
            ),
            *self.scripted,
            *([] if once else self._config_probes()),
        ]

    @property
    def first_modules(self) -> list[str]:
        """What every pass imports, whatever is installed."""
        return [probe.read.module for probe in self.roots() if self.wants(probe)]

    def _config_probes(self) -> list[Probe]:
        if self.config_file is None:
            return []
        arguments = pickle.dumps(((self.config_file,), {}))
        read = Call("notgreen.engine.own_config", "read_again", arguments)
        panes = self._pane_for("setup")
        # Every other source may be resting, and a healthy box must not look stale meanwhile.
        every = min(self.scope.config.refresh.poll, self.scope.config.stale_after / 2)
        return [Probe(name=OWN_CONFIG, panes=panes, read=read, path=self.config_file, every=every)]

    def _pane_for(self, usual: Pane) -> tuple[Pane, ...]:
        return (usual,) if usual in self.panes else self.panes[-1:]


def left_out() -> list[str]:
    """The systems that the user has asked not to have read."""
    return [name for name in os.environ.get("NOTGREEN_WITHOUT", "").split(",") if name]


def systems() -> dict[str, tuple[Pane, ...]]:
    """Each folder under `systems`, with the panes that its modules are named after."""
    return {
        name: tuple(pane for pane in PANES if pane in modules)
        for name, modules in _modules().items()
    }


def systems_with(module: str) -> dict[str, str]:
    """The systems that have such a module, each with its import path."""
    return {
        name.replace("_", "-"): f"{_SYSTEMS}.{name}.{module}"
        for name, modules in _modules().items()
        if module in modules
    }


@cache
def _modules() -> dict[str, set[str]]:
    spec = importlib.util.find_spec(_SYSTEMS)
    assert spec and spec.origin
    folder = Path(spec.origin).parent
    return {
        system.name: {path.stem for path in (folder / system.name).iterdir()}
        for system in pkgutil.iter_modules([str(folder)])
        if system.ispkg
    }
