"""`notgreen check`: one pass."""

import argparse
import sys

import msgspec

from notgreen.cli.planning import make_plan
from notgreen.engine.plan import Plan
from notgreen.engine.workers.fork_server import ForkServer
from notgreen.model.findings import EXIT_CODES, Report


def run(arguments: argparse.Namespace) -> int:
    report = read_once(make_plan(arguments))
    if arguments.format == "json":
        print_json(report)
    else:
        from notgreen.cli.report_text import print_report

        print_report(report, everything=arguments.all)
    return EXIT_CODES.get(report.verdict, 0)


def read_once(plan: Plan) -> Report:
    server = ForkServer()  # first, so that its forks do not carry the event loop
    import asyncio

    from notgreen.engine.monitor import Monitor

    monitor = Monitor(plan, server)
    try:
        return asyncio.run(monitor.read_once())
    finally:
        monitor.close()


def print_json(value: object) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(value, enc_hook=str) + b"\n")
