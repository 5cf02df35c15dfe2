"""`notgreen recall NAME|FILE`: how well a search answers a file of questions."""

import argparse
import json
import os
import shlex
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import replace

from notgreen.cli.check import print_json
from notgreen.cli.own_checks import as_path, declared, exit_status, in_worker, known, monitor_of
from notgreen.cli.parser import UsageError
from notgreen.cli.planning import make_plan
from notgreen.cli.report_text import paint, print_field
from notgreen.config.loading import ConfigError, shaped_as
from notgreen.config.relevance import Relevance
from notgreen.model.errors import Unreadable
from notgreen.model.evidence import Lines, Table
from notgreen.model.findings import Finding
from notgreen.readings.relevance import RelevanceResult
from notgreen.text.wording import count

if TYPE_CHECKING:
    from notgreen.engine.monitor import Monitor

_TABLE = "[[relevance]]"
_CLEAR_LINE = "\r\x1b[K"


def run(arguments: argparse.Namespace) -> int:
    plan = make_plan(arguments)
    if plan.scope.read_only:
        raise UsageError("a search may cost or wake something, which read-only mode rules out")
    if not plan.scope.live:
        raise UsageError("recall asks a running search, and --now judges only saved files")
    checks = plan.scope.config.relevance
    check = _check(arguments, checks)
    is_trial = check not in checks
    if arguments.save_baseline and is_trial:
        raise UsageError(f"a baseline belongs to a {_TABLE} as the config has it. Put this there.")
    if arguments.run:  # a check's command starts beside the config, and a typed one starts here
        plan.scope = replace(plan.scope, config_dir=Path.cwd())
    with monitor_of(plan) as monitor:
        import asyncio  # after the fork server has started, so that its forks stay small

        try:
            result = asyncio.run(_measure(monitor, check, arguments.save_baseline))
        except Unreadable as error:
            raise UsageError(error) from None
        (row,) = monitor.judged([result])
    saved = bool(arguments.save_baseline and result.baseline)
    if arguments.json:
        print_json({"schema": 1, "finding": row, "saved_baseline": saved})
    else:
        _print(row, is_trial)
        if arguments.save_baseline:
            print("Saved as the baseline." if saved else "This was not saved as the baseline.")
    return exit_status([row])


def _check(arguments: argparse.Namespace, checks: tuple[Relevance, ...]) -> Relevance:
    """The config's, or one for a file of questions, with what the flags change."""
    named, path = declared(checks, arguments.name, _TABLE), as_path(arguments.name)
    written: dict[str, Any] = {"name": os.path.basename(path), "questions": path}
    route = {"via": arguments.via, "url": arguments.url, "command": arguments.run}
    if named:
        written = msgspec.to_builtins(named, enc_hook=float)
        if any(route.values()):
            raise UsageError(
                f"{named.name} has its own search, so leave out --via, --url and --run"
            )
    elif not any(route.values()):
        raise UsageError(
            f"{known(checks, _TABLE)} If {arguments.name} is a file of questions, "
            "say which search to ask, with --via, --url or --run."
        )
    flags = {
        **route,
        "pick": arguments.pick,
        "agent": arguments.agent,
        "project": arguments.project,
    }
    written |= {key: value for key, value in flags.items() if value}
    if arguments.run:
        written["command"] = _command(arguments.run)
    written["settings"] = written.get("settings", {}) | dict(map(_setting, arguments.setting))
    try:
        return shaped_as(written, Relevance)
    except ConfigError as error:
        raise UsageError(error) from None


def _command(line: str) -> list[str]:
    try:
        return shlex.split(line)
    except ValueError as error:
        raise UsageError(f"--run: {error}") from None


def _setting(written: str) -> tuple[str, list[object]]:
    name, _, values = written.partition("=")
    if not name or not values:
        raise UsageError(f"--setting takes a name and its values, such as k=4,6,8, not {written!r}")
    return name, [_value(value.strip()) for value in values.split(",")]


def _value(written: str) -> object:
    with suppress(ValueError):
        if isinstance(value := json.loads(written), int | float):
            return value
    return written


async def _measure(monitor: "Monitor", check: Relevance, as_baseline: bool) -> RelevanceResult:
    measuring, result = in_worker("relevance", "measure_now", check, as_baseline), None
    async for step in monitor.workers.stream(measuring, monitor.plan.scope, check.timeout + 3):
        result = step if isinstance(step, RelevanceResult) else None
        if sys.stderr.isatty():
            print(_CLEAR_LINE + ("" if result else step), end="", file=sys.stderr, flush=True)
    if result is None:
        raise Unreadable("the worker died")
    return result


def _print(row: Finding, is_trial: bool) -> None:
    examined = f"Examined {row.says}" if row.says else "No record was examined"
    print(f"{examined}, with {count(row.facts['questions'], 'question')}.")
    for block in row.evidence.blocks:
        print(f"\n{paint(block.title, '')}")
        if isinstance(block, Table):
            rows = [block.columns, *block.rows]
            widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
            for cells in rows:
                print("  " + "  ".join(map(str.ljust, cells, widths)).rstrip())
        elif isinstance(block, Lines):
            print(*(f"  {line}" for line in block.lines), sep="\n")
    print(f"\n{paint(f'{row.verdict.upper():8}', row.verdict)}{row.state}  {row.subject}")
    print_field("really", row.really)
    print_field("quote", row.quote)
    if not (is_trial and row.evidence.snippet):
        print_field("remedy", row.evidence.remedy)
        print_field("", row.evidence.snippet, wrap=False)
