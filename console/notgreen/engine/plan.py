"""What one engine reads."""

import importlib.util
import os
import pickle
import pkgutil
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from notgreen.config import Config
from notgreen.config.general import Home
from notgreen.model.panes import PANES, Pane
from notgreen.readings.calls import Call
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

    @property
    def scopes(self) -> list[Scope]:
        return [self.scope, *map(self._extra_scope, self.scope.config.home)]

    def _extra_scope(self, home: Home) -> Scope:
        path = replace(self.scope, home=self.scope.user.home).configured(home.path)
        return replace(
            self.scope,
            home=path,
            env={},
            place=home.label,
            primary=False,
            foreign=True,
            original_home=Path(home.original) if home.original else None,
            gateway_url=home.gateway_url,
            command_prefix=home.command_prefix,
        )

    def take(self, config: Config) -> None:
        read_only = self.always_read_only or config.read_only
        self.scope = replace(self.scope, config=config, read_only=read_only)

    def roots(self, once: bool = True) -> list[Probe]:
        """One probe for each system in each home. No system is imported here."""
        return [
            *(
                Probe(
                    name=name.replace("_", "-") + (f"@{scope.place}" if scope.place else ""),
                    panes=panes or PANES,  # so that it is read, and told what it lacks
                    read=Call(f"{_SYSTEMS}.{name}", "discover"),
                    scope=scope,
                    path=scope.home,
                )
                for name, panes in systems().items()
                if name.replace("_", "-") not in left_out()
                for scope in self.scopes
            ),
            *(
                Probe(
                    name="home" + (f"@{scope.place}" if scope.place else ""),
                    panes=self._pane_for("upkeep"),
                    read=Call("notgreen.engine.homes", "require_home"),
                    scope=scope,
                    path=scope.home,
                )
                for scope in self.scopes
                if scope.foreign
            ),
            *self.scripted,
            *([] if once else self._config_probes()),
        ]

    def _config_probes(self) -> list[Probe]:
        if self.config_file is None:
            return []
        arguments = pickle.dumps(((self.config_file,), {}))
        read = Call("notgreen.engine.own_config", "read_again", arguments)
        panes = self._pane_for("setup")
        return [Probe(name=OWN_CONFIG, panes=panes, read=read, path=self.config_file)]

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


def _modules() -> dict[str, set[str]]:
    spec = importlib.util.find_spec(_SYSTEMS)
    assert spec and spec.origin
    folder = Path(spec.origin).parent
    return {
        system.name: {path.stem for path in (folder / system.name).iterdir()}
        for system in pkgutil.iter_modules([str(folder)])
        if system.ispkg
    }
