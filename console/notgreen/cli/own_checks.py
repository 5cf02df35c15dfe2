"""What `trace` and `recall` share: each runs one check of our config, or a file in its place."""

import os
import pickle
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, TypeVar

from notgreen.cli.parser import UsageError
from notgreen.config.recall import Trace
from notgreen.config.relevance import Relevance
from notgreen.engine.plan import Plan
from notgreen.engine.workers.fork_server import ForkServer
from notgreen.model.findings import EXIT_CODES, Finding
from notgreen.readings.calls import Call

if TYPE_CHECKING:
    from notgreen.engine.monitor import Monitor

Check = TypeVar("Check", Trace, Relevance)


def declared(checks: Sequence[Check], name: str | None, table: str) -> Check | None:
    """The check of that name, or with no name the only one. None if the name may be a file's."""
    if name is None and len(checks) != 1:
        raise UsageError(f"name a file or a {table}. {known(checks, table)}")
    return next((check for check in checks if name in (None, check.name)), None)


def known(checks: Sequence[Check], table: str) -> str:
    names = ", ".join(check.name for check in checks)
    return f"The config has {names}." if names else f"The config has no {table}."


def as_path(name: str | None) -> str:
    return os.path.abspath(os.path.expanduser(name or ""))


def in_worker(module: str, function: str, *arguments: object) -> Call:
    """By name, because this process imports no reader."""
    path = f"notgreen.systems.own_config.recall.{module}"
    return Call(path, function, pickle.dumps((arguments, {})))


@contextmanager
def monitor_of(plan: Plan) -> Iterator["Monitor"]:
    server = ForkServer()  # first, so that its forks do not carry the event loop
    from notgreen.engine.monitor import Monitor

    with closing(Monitor(plan, server)) as monitor:
        yield monitor


def exit_status(rows: Sequence[Finding]) -> int:
    verdicts = {row.verdict for row in rows}
    return next((status for verdict, status in EXIT_CODES.items() if verdict in verdicts), 0)
