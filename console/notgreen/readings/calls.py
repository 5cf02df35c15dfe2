"""A call to be made later in a worker, in a form that other processes need not import."""

import importlib
import pickle
from collections.abc import Callable
from functools import lru_cache
from typing import Any, Concatenate, ParamSpec

from msgspec import Struct
from msgspec.structs import force_setattr

from notgreen.readings.scope import Scope

P = ParamSpec("P")


class Shared(Struct, frozen=True):
    """A large first argument of many calls, such as the settings of every agent. It is packed,
    held and unpacked once for all of them, so no read may change what is in it."""


class Call(Struct, frozen=True):
    module: str
    name: str
    arguments: bytes = pickle.dumps(((), {}))
    shared: bytes = b""

    def __post_init__(self) -> None:
        if self.shared:  # each reply brings a copy of its own
            force_setattr(self, "shared", _first_copy(self.shared))

    def __call__(self, scope: Scope, **more: object) -> Any:
        positional, named = pickle.loads(self.arguments)
        if self.shared:
            _last_packed[:] = [(value := _unpacked(self.shared), self.shared)]
            positional = (value, *positional)
        function = getattr(importlib.import_module(self.module), self.name)
        return function(scope, *positional, **named, **more)


def call(function: Callable[Concatenate[Scope, P], Any], *args: P.args, **kwargs: P.kwargs) -> Call:
    """Defer a module-level function or class. The worker supplies the scope."""
    return call_by_name(function.__module__, function.__name__, *args, **kwargs)


def call_by_name(module: str, name: str, /, *args: object, **kwargs: object) -> Call:
    """For a call that is seldom made: until then, nothing imports its module."""
    shared = _packed(args[0]) if args and isinstance(args[0], Shared) else b""
    return Call(module, name, pickle.dumps((args[1:] if shared else args, kwargs)), shared)


_last_packed: list[tuple[Shared, bytes]] = []
_unpacked = lru_cache(2)(pickle.loads)


@lru_cache(16)
def _first_copy(packed: bytes) -> bytes:
    return packed


def _packed(value: Shared) -> bytes:
    if not (_last_packed and _last_packed[0][0] is value):
        _last_packed[:] = [(value, pickle.dumps(value))]
    return _last_packed[0][1]
