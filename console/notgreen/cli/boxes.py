"""The box that the shared flags ask for: this one, or several over SSH."""

import argparse
from collections.abc import Iterator
from contextlib import closing, contextmanager

from notgreen.cli.parser import UsageError
from notgreen.config.hosts import Host
from notgreen.engine.plan import Plan
from notgreen.engine.workers.fork_server import ForkServer
from notgreen.model.box import Box


def hosts_of(arguments: argparse.Namespace, plan: Plan) -> tuple[Host, ...]:
    """Those named with --host; else the config's, unless saved files are asked for."""
    configured = plan.scope.config.host
    saved = arguments.home is not None or arguments.now is not None
    if not arguments.host:
        return () if saved else configured
    if saved:
        raise UsageError("--home and --now read files on this box, and do not go with --host")
    known = {host.name: host for host in configured}
    try:
        return tuple(known.get(name) or Host(name=name) for name in dict.fromkeys(arguments.host))
    except ValueError as error:
        raise UsageError(f"--host: {error}") from None


@contextmanager
def open_box(plan: Plan, hosts: tuple[Host, ...] = ()) -> Iterator[Box]:
    if hosts:
        from notgreen.fleet.fleet import Fleet

        yield Fleet(hosts, plan)
        return
    server = ForkServer()  # first, so that its forks carry nothing of ours
    from notgreen.engine.local_box import LocalBox

    with closing(LocalBox(plan, server)) as box:
        yield box
