"""Asks a manager over D-Bus, through pystemd."""

import importlib.util
import os
import select
import sys
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from notgreen.model.errors import Unreadable
from notgreen.toolkit.systemd.client import (
    FOREVER,
    KINDS,
    NEVER,
    NEWER,
    SERVICE,
    TIMER,
    UNIT,
    Command,
    Properties,
)
from notgreen.toolkit.systemd.manager import Manager

# pystemd's own __init__ would import lxml for classes that are not used here: 4 MB.
if _package := importlib.util.find_spec("pystemd"):
    sys.modules.setdefault("pystemd", importlib.util.module_from_spec(_package))

from pystemd.dbusexc import DBusBaseError
from pystemd.dbuslib import DBusAddress, apply_signature, path_decode

_SYSTEMD = b"org.freedesktop.systemd1"
_ROOT = b"/org/freedesktop/systemd1"
_UNITS = _ROOT + b"/unit"
_GATHER_SECONDS = 0.1
"""One restart is sixteen signals, and passes through `failed` on the way."""


@contextmanager
def _as_unreadable() -> Iterator[None]:
    try:
        yield
    except DBusBaseError as error:
        raise Unreadable(f"D-Bus: {os.strerror(abs(error.errno)).lower()}") from None


class Bus:
    """Implements `Client`."""

    hears_everything = True

    def __init__(self, manager: Manager) -> None:
        os.environ["SYSTEMD_BUS_TIMEOUT"] = f"{FOREVER:.0f}s"
        self._bus = DBusAddress(os.fsencode(manager.address), peer_to_peer=manager.direct)
        with _as_unreadable():
            self._bus.open()
            if not manager.direct:
                self._bus.match_signal(_SYSTEMD, None, None, b"PropertiesChanged", _leave_queued)
        self._call(b"Subscribe")
        self._lacks: set[str] = set()

    def unit_path(self) -> list[str]:
        return list(self.get(_ROOT, "Manager", "UnitPath", "as"))

    def listed(self) -> dict[str, tuple[str, ...]]:
        patterns = [f"*{kind}".encode() for kind in KINDS]
        rows = self._call(b"ListUnitsByPatterns", apply_signature(b"asas", [[], patterns]))
        return {row[0].decode(): tuple(row[2:5]) for row in rows}

    def describe(self, names: Collection[str]) -> dict[str, Properties]:
        asked = [name.encode() for name in names]
        rows = self._call(b"ListUnitsByNames", apply_signature(b"as", [asked]))
        return {name: _OnDemand(self, row) for name, row in zip(names, rows, strict=True)}

    def changes(self, seconds: float) -> set[str]:
        changed = self._signalled()
        if changed or select.select([self._bus.get_fd()], [], [], seconds)[0]:
            time.sleep(_GATHER_SECONDS)
            changed |= self._signalled()
        return changed

    def get(self, path: bytes, interface: str, name: str, signature: str) -> Any:
        if name in self._lacks:
            return 0
        try:
            return self._get(path, interface, name, signature)
        except Unreadable:
            if name not in NEWER:
                raise
            self._lacks.add(name)  # pystemd leaks a little at each call that fails
            return 0

    def _get(self, path: bytes, interface: str, name: str, signature: str) -> Any:
        with _as_unreadable():
            return _decoded(
                self._bus.get_property(
                    _SYSTEMD,
                    path,
                    b"%s.%s" % (_SYSTEMD, interface.encode()),
                    name.encode(),
                    signature.encode(),
                )
            )

    def _call(self, method: bytes, arguments: object = ()) -> Any:
        with _as_unreadable():
            interface = _SYSTEMD + b".Manager"
            return self._bus.call_method(_SYSTEMD, _ROOT, interface, method, arguments).body

    def _signalled(self) -> set[str]:
        paths = set()
        with _as_unreadable():
            while not (message := self._bus.process()).is_empty():
                if message.get_member() == b"PropertiesChanged":
                    paths.add(message.get_path())
        return {
            path_decode(path, _UNITS).decode() for path in paths if path.startswith(_UNITS + b"/")
        }


def _leave_queued(*_: object, **__: object) -> None:
    """Signals are taken from `process`. pystemd needs a callback, and one that is never freed."""


class _OnDemand(Properties):
    """Fetches a property when it is first used: all of a unit's cost ten times the few needed."""

    def __init__(self, bus: Bus, row: tuple[Any, ...]) -> None:
        name, _, load, active, sub = _decoded(row[:5])
        super().__init__(Id=name, LoadState=load, ActiveState=active, SubState=sub, Job=row[7])
        self._bus, self._path = bus, row[6]
        self._kind = ("Timer", TIMER) if name.endswith(".timer") else ("Service", SERVICE)

    def __missing__(self, name: str) -> Any:
        interface, signatures = ("Unit", UNIT) if name in UNIT else self._kind
        value = self._bus.get(self._path, interface, name, signatures[name])
        if name.startswith("ExecStart"):
            value = [Command(entry[0], entry[1], entry[2], entry[-1]) for entry in value]
        elif name.startswith("Timers"):
            value = [(entry[0], entry[1]) for entry in value]
        self[name] = 0 if value == NEVER else value
        return self[name]


def _decoded(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.decode("utf-8", "replace")
    if isinstance(value, list | tuple):
        return [_decoded(item) for item in value]
    return value
