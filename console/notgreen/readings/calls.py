"""A call to be made later in a worker, in a form that other processes need not import."""

import importlib
import pickle
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec

from msgspec import Struct

from notgreen.readings.scope import Scope

P = ParamSpec("P")


class Call(Struct, frozen=True):
    module: str
    name: str
    arguments: bytes = pickle.dumps(((), {}))

    def __call__(self, scope: Scope, **more: object) -> Any:
        positional, named = pickle.loads(self.arguments)
        function = getattr(importlib.import_module(self.module), self.name)
        return function(scope, *positional, **named, **more)


def call(function: Callable[Concatenate[Scope, P], Any], *args: P.args, **kwargs: P.kwargs) -> Call:
    """Defer a module-level function or class. The worker supplies the scope."""
    return Call(function.__module__, function.__name__, pickle.dumps((args, kwargs)))


def call_by_name(module: str, name: str, *args: object) -> Call:
    """For a call that is seldom made: until then, nothing imports its module."""
    return Call(module, name, pickle.dumps((args, {})))
