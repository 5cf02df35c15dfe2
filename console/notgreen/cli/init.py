"""`notgreen init`: a commented config, from what is found."""

import argparse
import json
import os
import textwrap
from collections.abc import Iterator

from msgspec.structs import replace

from notgreen.access.accounts import open_private
from notgreen.cli.check import read_once
from notgreen.cli.parser import UsageError
from notgreen.cli.planning import config_path, make_plan
from notgreen.config import Config
from notgreen.config.keys import ACTIONS
from notgreen.config.reference import Table, tables
from notgreen.model.findings import Report
from notgreen.text.wording import count, one_line

_MOST_SUGGESTED = 10


def run(arguments: argparse.Namespace) -> int:
    path = config_path(arguments)
    taken = UsageError(f"{path} is there already; it is left as it is")
    if os.path.lexists(path):
        raise taken
    plan = replace(make_plan(arguments, Config()), history=None)
    text = "\n".join(_config_lines(read_once(plan))) + "\n"
    try:
        descriptor = open_private(path, os.O_WRONLY | os.O_EXCL, plan.scope.user)
        with open(descriptor, "w", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise taken from None
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    print(f"Wrote {path}. Every line is a comment: take the # from those that you want.")
    return 0


def _config_lines(report: Report) -> Iterator[str]:
    yield from _prose("notgreen's config. Every key is optional, and shown with its default.")
    yield from _prose(f"Found under {', '.join(report.homes)}:")
    for source in report.sources:
        if "/" not in source.name:
            state = count(source.examined, "record") if source.state == "read" else source.state
            yield f"##   {source.name}: {state}. {one_line(source.detail)}".rstrip()
    top, *others = tables()
    yield from _table_lines(top)
    yield from _suggestions(report)
    for table in others:
        yield from _table_lines(table)
    yield from ("", "# [keys]")
    yield from (f"# {action} = {_quoted(keys)}" for action, (keys, _) in ACTIONS.items())


def _suggestions(report: Report) -> Iterator[str]:
    words = Config().units.agent_words
    mounts = [row for row in report.findings if row.pane == "mounts" and row.system == "mounts"]
    for row in [row for row in mounts if row.subject.startswith(("/mnt/", "/media/", "/srv/"))]:
        yield from ("", "## To hear of it when this is not mounted:", "# [[mount]]")
        yield f"# path = {_quoted(row.subject)}"
    for row in report.findings:
        is_service = row.pane == "units" and row.subject.endswith(".service")
        if is_service and any(word in row.subject for word in words):
            yield from ("", "## To hear of it when this is stopped or removed:", "# [[unit]]")
            yield from (f"# name = {_quoted(row.subject)}", "# must_run = true")
    for row in [row for row in report.findings if row.alarming][:_MOST_SUGGESTED]:
        yield from ("", *_prose(f"If it is deliberate that {row.subject} is {row.state}:"))
        yield from ("# [[ignore]]", f"# id = {_quoted(row.id)}", f"# state = {_quoted(row.state)}")
        yield '# reason = "deliberate"'


def _table_lines(table: Table) -> Iterator[str]:
    yield ""
    yield from _prose(table.meaning)
    if table.heading:
        yield f"# {table.heading}"
    for key in table.keys:
        yield from _prose(key.meaning + (" Required." if key.required else ""))
        yield f"# {key.name} = {key.default}" if key.default else f"## {key.name} = ..."


def _prose(text: str) -> list[str]:
    return [f"## {line}" for line in textwrap.wrap(text, 96)]


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
