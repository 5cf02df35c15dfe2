"""`notgreen fix`: preview a fix, ask, run it and say what came of it."""

import argparse
import asyncio
import difflib
import re
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from msgspec.structs import replace

from notgreen.cli.boxes import hosts_of, open_box
from notgreen.cli.check import print_json
from notgreen.cli.fix_text import StepPrinter, print_preview, print_result
from notgreen.cli.parser import UsageError
from notgreen.cli.planning import make_plan
from notgreen.engine.fixing.audit import refused
from notgreen.engine.local_box import LocalBox
from notgreen.engine.plan import Plan
from notgreen.fleet.once import settled
from notgreen.model.answers import SAVE, memory_row
from notgreen.model.box import Box
from notgreen.model.findings import Finding, Report
from notgreen.model.fixes import EXIT_CODES, Attempt, Options, Preview, Refused
from notgreen.model.panes import PANES


def run(arguments: argparse.Namespace) -> int:
    options = Options(
        max_lines=arguments.max_lines,
        content=_content(arguments.content),
        force=arguments.force,
        channel=arguments.channel,
        to=arguments.to,
        no_deliver=arguments.no_deliver,
        save=arguments.save,
        undo=arguments.undo,
        fact=arguments.fact,
    )
    plan = make_plan(arguments)
    hosts = hosts_of(arguments, plan)
    if len(hosts) == 1 and not arguments.id.startswith(f"{hosts[0].name}:"):
        arguments.id = f"{hosts[0].name}:{arguments.id}"
    names = [host.name for host in hosts]
    if arguments.fix == SAVE and names and memory_row(arguments.id).host not in names:
        raise UsageError(f"Give the id as `notgreen why` prints it, such as {names[0]}:budgets/...")
    panes = tuple(pane for pane in PANES if re.match(rf"([^/]*:)?{pane}/", arguments.id))
    with open_box(replace(plan, panes=panes or PANES), hosts) as box:
        return asyncio.run(_fix(box, arguments, options, plan))


@asynccontextmanager
async def read_once(box: Box) -> AsyncIterator[Report]:
    if isinstance(box, LocalBox):
        try:
            yield await box.monitor.read_once()
        finally:
            await box.monitor.history.close(box.monitor.now())
    else:
        async with settled(box) as report:
            yield report


async def _fix(box: Box, arguments: argparse.Namespace, options: Options, plan: Plan) -> int:
    ask = plan.scope.config.confirm
    async with read_once(box) as report:
        is_save = arguments.fix == SAVE
        finding = memory_row(arguments.id) if is_save else named_row(report, arguments.id)
        try:
            preview = await box.preview(finding, arguments.fix, options)
            if not arguments.json:
                print_preview(arguments.fix, preview)
            if arguments.dry_run:
                if arguments.json:
                    print_json(preview)
                return 0
            if preview.needs:
                raise Refused(preview.needs)
            if not arguments.yes and (ask or preview.could_lose or preview.type_to_confirm):
                _confirm(preview)
        except Refused as error:
            store = None
            if isinstance(box, LocalBox) and not arguments.dry_run:
                store = box.monitor.history.store
            attempt = await refused(store, plan.scope.user, finding.id, arguments.fix, error)
        else:
            attempt = await _follow(box, finding, arguments, options, preview)
    assert attempt.result
    if arguments.json:
        print_json(attempt)
    else:
        print_result(attempt.result)
    return EXIT_CODES[attempt.result.effect]


async def _follow(
    box: Box,
    finding: Finding,
    arguments: argparse.Namespace,
    options: Options,
    preview: Preview,
) -> Attempt:
    printer = StepPrinter(sys.stderr if arguments.json else sys.stdout)
    try:
        async for attempt in box.fix(finding, arguments.fix, options, preview):
            printer.show(attempt)
    except asyncio.CancelledError:
        print("\nThe fix goes on; the console's audit log will have its result.", file=sys.stderr)
        raise
    return attempt


def named_row(report: Report, name: str) -> Finding:
    by_id = {finding.id: finding for finding in report.findings}
    if name in by_id:
        return by_id[name]
    close = [finding.id for finding in report.findings if finding.subject == name]
    close = close or difflib.get_close_matches(name, by_id, n=1)
    unread = [
        f"{row.subject}: {row.really}" for row in report.findings if "source_state" in row.facts
    ]
    hint = f"did you mean {' or '.join(close)}?" if close else "`notgreen check` lists them"
    raise UsageError("\nUnreadable: ".join([f"no finding has the id {name!r}; {hint}", *unread]))


def _confirm(preview: Preview) -> None:
    if not sys.stdin.isatty():
        raise Refused("There is no terminal to ask on. Add --yes to run it without asking.")
    name = preview.type_to_confirm
    print(
        f"Type {name} to go on: " if name else "Run it? [y/N] ", end="", file=sys.stderr, flush=True
    )
    answer = sys.stdin.readline().strip()
    if not (answer == name if name else answer.lower() in ("y", "yes")):
        raise Refused("cancelled")


def _content(source: str | None) -> str | None:
    if source is None:
        return None
    try:
        raw = sys.stdin.buffer.read() if source == "-" else Path(source).read_bytes()
        return raw.decode("utf-8-sig")
    except OSError as error:
        raise UsageError(f"--content {source}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"--content {source}: not UTF-8") from None
