"""`notgreen check`: one pass."""

import argparse
import gc
import sys

import msgspec

from notgreen.cli.boxes import hosts_of, open_box
from notgreen.cli.planning import make_plan
from notgreen.engine.plan import Plan
from notgreen.engine.workers.fork_server import ForkServer
from notgreen.model.findings import EXIT_CODES, Report


def run(arguments: argparse.Namespace) -> int:
    plan = make_plan(arguments)
    report = _read_hosts(arguments, plan) if arguments.host else read_once(plan)
    if arguments.format == "json":
        print_json(report)
    elif arguments.format == "prometheus":
        from prometheus_client import generate_latest

        from notgreen.watch.metrics import registry

        metrics = registry(lambda: report, plan.scope.config.watch.most_series)
        sys.stdout.buffer.write(generate_latest(metrics))
    else:
        from notgreen.cli.report_text import print_report

        print_report(report, everything=arguments.all)
    return EXIT_CODES.get(report.verdict, 0)


def read_once(plan: Plan) -> Report:
    gc.disable()  # one pass makes few cycles, and looking for them would be a tenth of its time
    server = ForkServer(plan.first_modules)  # first, so that its forks carry no event loop
    import asyncio

    from notgreen.engine.monitor import Monitor

    monitor = Monitor(plan, server)

    async def read() -> None:  # asyncio.run would take the repr of a result, with all its rows
        await monitor.read_once()

    try:
        asyncio.run(read())
        return monitor.report
    finally:
        monitor.close()
        gc.freeze()
        gc.enable()


def _read_hosts(arguments: argparse.Namespace, plan: Plan) -> Report:
    with open_box(plan, hosts_of(arguments, plan)) as box:
        import asyncio

        from notgreen.fleet import once

        return asyncio.run(once.read_once(box))


def print_json(value: object) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(value, enc_hook=str) + b"\n")
