"""`notgreen serve`: this box, for a console at the other end of standard input and output."""

import argparse

from notgreen.cli.boxes import open_box
from notgreen.cli.planning import make_plan


def run(arguments: argparse.Namespace) -> int:
    plan = make_plan(arguments)
    with open_box(plan, visit=arguments.visit) as box:
        import asyncio

        from notgreen.fleet.serving import Server

        server = Server(box, lambda: plan.scope.config.stale_after, max(arguments.pulse, 0.1))
        asyncio.run(server.run())
    return 0
