"""The box that the shared flags ask for: this one, or several over SSH."""

import argparse
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from notgreen.cli.parser import UsageError
from notgreen.config.hosts import THIS_BOX, Host
from notgreen.engine.plan import Plan
from notgreen.engine.workers.fork_server import ForkServer
from notgreen.model.box import Box
from notgreen.model.panes import PANES


def hosts_of(arguments: argparse.Namespace, plan: Plan) -> tuple[Host, ...]:
    """Those named with --host. Else, on a screen, this box and the config's. Else none."""
    known = {host.name: host for host in plan.scope.config.host}
    saved = arguments.home is not None or arguments.now is not None
    if not arguments.host:
        on_screen = arguments.command in (None, "kiosk")
        if saved or not (known and on_screen):
            return ()
        return tuple(({THIS_BOX: Host(name=THIS_BOX)} | known).values())
    if saved:
        raise UsageError("--home and --now read files on this box, and do not go with --host")
    try:
        return tuple(known.get(name) or Host(name=name) for name in dict.fromkeys(arguments.host))
    except ValueError as error:
        raise UsageError(f"--host: {error}") from None


@contextmanager
def open_box(
    plan: Plan, hosts: tuple[Host, ...] = (), visit: bool = False, on_screen: bool = False
) -> Iterator[Box]:
    """With `visit`, a person is looking, and their next visit starts from what they see."""
    with ExitStack() as stack:
        if not hosts or any(host.name == THIS_BOX for host in hosts):
            server = ForkServer(plan.first_modules)  # first, so that its forks carry little
            from notgreen.engine.local_box import LocalBox

            local = stack.enter_context(closing(LocalBox(plan, server)))
            local.monitor.history.visiting = visit
            local.screen_is_starting = on_screen
        if not hosts:
            if visit and on_screen and plan.scope.live and plan.panes == PANES:
                local.start_from_last_report()
            yield local
            return
        from notgreen.fleet.fleet import Fleet
        from notgreen.fleet.remote_box import RemoteBox

        flags = ["--deep"] * plan.scope.deep + ["--visit"] * visit
        flags += ["--only", ",".join(plan.panes)] * (plan.panes != PANES)
        read_only = plan.scope.read_only
        yield Fleet(
            {
                host.name: local if host.name == THIS_BOX else RemoteBox(host, read_only, flags)
                for host in hosts
            }
        )
