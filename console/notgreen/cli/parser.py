"""Every command and flag."""

import argparse
from datetime import datetime
from pathlib import Path
from typing import Any, NoReturn

from notgreen import __version__
from notgreen.config.base import Seconds
from notgreen.model.fixes import FIX_KEYS
from notgreen.model.panes import PANES, Pane

UNUSABLE = 3
"""The exit status for bad usage. argparse's own 2 would read as a failed check."""


class UsageError(Exception):
    pass


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}\nSee '{self.prog} --help'.")


def build_parser(with_commands: bool = True) -> argparse.ArgumentParser:
    """The commands take 10 ms to declare, which plain `notgreen` need not wait for."""
    parser = _Parser(
        prog="notgreen",
        description="Finds what is silently dead on the box that runs your AI agents. "
        "With no command, opens the console.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"notgreen {__version__}")
    _add_shared_flags(parser, {})
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    if not with_commands:
        return parser

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        # Without a default of its own, a flag given before the command still counts.
        _add_shared_flags(added, {"default": argparse.SUPPRESS})
        return added

    _add_check_flags(
        command("check", "one pass; exit 2 on a fail, else 3 on an unknown, 1 on a warn, or 0")
    )
    _add_fix_flags(
        command("fix", "run a fix; exit 0 fixed, 1 improving, 2 no effect or failed, 3 refused")
    )
    why = command("why", "why the agent does not know this")
    why.add_argument("text", metavar="TEXT", nargs="+", help="words that it should remember")
    why.add_argument("--json", action="store_true", help="print the answers as JSON")
    _add_inside_flags(command("inside", "what an agent's model got, and what its memory kept"))
    _add_trace_flags(command("trace", "what your own memory stack gave the model, and kept"))
    _add_recall_flags(command("recall", "measure how well a search answers a file of questions"))
    events = command("events", "what began, ended, was fixed, restarted, edited or updated")
    events.add_argument(
        "--since", type=_seconds, default="24h", metavar="TIME", help="such as 12h or 7d (24h)"
    )
    events.add_argument("--json", action="store_true", help="print the events as JSON")
    report = command("report", "a diagnosis in Markdown, with secrets and names masked")
    report.add_argument("id", metavar="ID", nargs="?", help="one finding, instead of every alarm")
    skill = command("skill", "print a SKILL.md that teaches an agent to diagnose itself")
    skill.add_argument("--install", action="store_true", help="give it to every agent found here")
    command("kiosk", "read-only and hands-free, for a wall screen")
    demo = command("demo", "the console on a made-up box, where fixes are safe to try")
    demo.add_argument(
        "--all", action="store_true", help="plant every kind of problem, not just six"
    )
    _add_watch_flags(command("watch", "headless: history, alerts and metrics"))
    init = command("init", "write a short config to start from; an existing one is left alone")
    init.add_argument("--all", action="store_true", help="write nothing, and print every key")
    serve = command("serve", "stream reports to a console on another box; run for you over SSH")
    serve.add_argument("--pulse", type=float, default=5, metavar="SECONDS", help="signs of life")
    serve.add_argument("--visit", action="store_true", help="a person is looking at the reports")
    _add_reading_flags(serve)
    completion = command("completion", "print a shell completion script")
    completion.add_argument("shell", choices=("bash", "zsh", "tcsh", "fish"))
    return parser


def _add_shared_flags(parser: argparse.ArgumentParser, default: dict[str, Any]) -> None:
    add = parser.add_argument_group("for any command").add_argument
    add("--config", type=Path, metavar="FILE", help="read this config", **default)
    add("--read-only", action="store_true", help="no fixes and no deep checks", **default)
    add("--history", type=Path, metavar="FILE", help="keep history in this file", **default)
    add("--home", type=Path, metavar="DIR", help="read the agents under another home", **default)
    add("--now", type=_epoch, metavar="ISO-TIME", help="judge saved files as of then", **default)
    add("--host", action="append", metavar="HOST", help="read this box over SSH", **default)


def _add_check_flags(check: argparse.ArgumentParser) -> None:
    check.add_argument("--format", choices=("text", "json", "prometheus"), default="text")
    check.add_argument(
        "--json", dest="format", action="store_const", const="json", help="as --format json"
    )
    _add_reading_flags(check)
    check.add_argument("--all", action="store_true", help="list healthy rows and sources too")


def _add_reading_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--only", type=_panes, metavar="PANE,...", help=", ".join(PANES))
    add("--deep", action="store_true", help="add probes that cost or wake something")


def _add_fix_flags(fix: argparse.ArgumentParser) -> None:
    fix.add_argument("id", metavar="ID", help="a finding's id, as `notgreen check` shows it")
    fix.add_argument("fix", metavar="FIX", choices=list(FIX_KEYS), help=", ".join(FIX_KEYS))
    fix.add_argument("--dry-run", action="store_true", help="show the preview and stop")
    fix.add_argument("--yes", "-y", action="store_true", help="do not ask")
    fix.add_argument("--json", action="store_true", help="print the preview or result as JSON")
    add = fix.add_argument_group("options of some fixes").add_argument
    add("--max-lines", type=_positive, metavar="N", help="compact: trim a session to N lines")
    add("--content", metavar="FILE", help="compact: a budget's new text; - for standard input")
    add("--fact", metavar="TEXT", help="save: the sentence that the agent should remember")
    add("--force", action="store_true", help="reindex: rebuild from nothing")
    add("--channel", help="repair: deliver through this channel")
    add("--to", help="repair: deliver to this recipient")
    add("--no-deliver", action="store_true", help="repair: deliver to nobody")
    add("--save", action="store_true", help="fresh: have the agent save what matters first")
    add("--undo", action="store_true", help="tidy: bring back what was last moved")


def _add_inside_flags(inside: argparse.ArgumentParser) -> None:
    add = inside.add_argument
    add("id", metavar="ID", help="an agent's name, a session's key, or an id")
    add("view", nargs="?", choices=("read", "write", "search"), default="read", help="(read)")
    add("question", metavar="QUESTION", nargs="*", default=[], help="what to search for")
    add("--text", action="store_true", help="read: print every part with its text")
    add("--json", action="store_true", help="print the whole view as JSON")


def _add_trace_flags(trace: argparse.ArgumentParser) -> None:
    trace.add_argument("name", metavar="NAME|FILE", nargs="?", help="a [[trace]], or a trace file")
    trace.add_argument("--json", action="store_true", help="print both views as JSON")
    trace.add_argument("--all", action="store_true", help="print every recent search and decision")
    only = trace.add_mutually_exclusive_group().add_argument
    only("--view", choices=("read", "write"), help="print only this view")
    only("--entry", metavar="ID|TEXT", help="follow one entry through all stages")


def _add_recall_flags(recall: argparse.ArgumentParser) -> None:
    add = recall.add_argument
    add("name", metavar="NAME|FILE", nargs="?", help="a [[relevance]], or a file of questions")
    add("--setting", action="append", default=[], metavar="NAME=A,B", help="values to compare")
    add("--save-baseline", action="store_true", help="raise an alarm when it falls below this")
    add("--json", action="store_true", help="print the result as JSON")
    add = recall.add_argument_group("the search to ask, for a FILE").add_argument
    add("--via", metavar="PROGRAM", help="a program's own search, as in the config")
    add("--agent", help="with --via: the agent to ask")
    add("--project", help="with --via: the project to search")
    add("--url", help="an address that holds {ask}")
    add("--run", metavar="COMMAND", help="a command line that holds {ask}")
    add("--pick", metavar="PATH", help="the dotted path of the hits in a JSON answer")


def _add_watch_flags(watch: argparse.ArgumentParser) -> None:
    watch.add_argument("--listen", metavar="[HOST:]PORT", help="serve /metrics, on loopback")
    watch.add_argument("--textfile", type=Path, metavar="FILE", help="keep metrics in this file")
    instead = watch.add_mutually_exclusive_group().add_argument
    instead("--install", action="store_true", help="install and start it as a service of yours")
    instead("--uninstall", action="store_true", help="stop and remove that service")
    instead("--test-alert", action="store_true", help="send a test to every [[alert]] and stop")


def _epoch(text: str) -> float:
    try:
        return datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError):
        message = f"{text!r} is not a time such as 2026-12-25T02:54:39Z"
        raise argparse.ArgumentTypeError(message) from None


def _seconds(text: str) -> float:
    try:
        return Seconds.parse(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _panes(text: str) -> tuple[Pane, ...]:
    names = {name.strip().lower() for name in text.split(",")}
    if unknown := names.difference(PANES):
        raise argparse.ArgumentTypeError(f"no pane {min(unknown)!r}; there are {', '.join(PANES)}")
    return tuple(pane for pane in PANES if pane in names)


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)
