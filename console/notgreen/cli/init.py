"""`notgreen init`: a commented config, from what is found."""

import argparse
import glob
import os
import textwrap
from collections.abc import Iterator

from msgspec.structs import replace

from notgreen.access.accounts import open_private
from notgreen.cli.check import read_once
from notgreen.cli.parser import UsageError
from notgreen.cli.planning import config_path, make_plan
from notgreen.config import Config
from notgreen.config.base import quoted
from notgreen.config.general import Ignore
from notgreen.config.keys import ACTIONS
from notgreen.config.reference import tables
from notgreen.model.findings import Report
from notgreen.text.wording import count, one_line

_MOST_SUGGESTED = 3
_OPENING = """\
## notgreen's config. All of it is optional: take the # from the lines that you want.
## Edits apply while notgreen runs. `notgreen init --all` prints every key with its meaning.

## Where alerts go. Choose one or more, try them with `notgreen watch --test-alert`,
## and then run `notgreen watch --install`.
## A webhook of Slack, Discord or your own:
# [[alert]]
# webhook = "https://example.com/hook"

## ntfy, Telegram, e-mail and many more. This needs the `apprise` extra.
# [[alert]]
# apprise = "ntfy://my-topic"

## To hear of it when this whole box dies, name a service that expects a regular call:
# [watch]
# heartbeat_url = "https://example.com/ping"

## To hear of it when an agent spends more than this many dollars in a day:
# [spend]
# daily_limit = 5
"""


def run(arguments: argparse.Namespace) -> int:
    if arguments.all:
        print("## Every key of notgreen's config, with its default.", *_key_lines(), sep="\n")
        return 0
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
    yield _OPENING
    yield from _prose(f"Found under {', '.join(report.homes)}:")
    for source in report.sources:
        if "/" not in source.name and source.state != "absent":
            state = count(source.examined, "record") if source.state == "read" else source.state
            yield f"##   {source.name}: {state}. {one_line(source.detail)}".rstrip()
    yield from _suggestions(report)


def _suggestions(report: Report) -> Iterator[str]:
    words = Config().units.agent_words
    mounts = [row for row in report.findings if row.pane == "mounts" and row.system == "mounts"]
    for row in [row for row in mounts if row.subject.startswith(("/mnt/", "/media/", "/srv/"))]:
        yield from ("", "## To hear of it when this is not mounted:", "# [[mount]]")
        yield f"# path = {quoted(row.subject)}"
    for row in report.findings:
        is_service = row.pane == "units" and row.subject.endswith(".service")
        if is_service and any(word in row.subject for word in words):
            yield from ("", "## To hear of it when this is stopped or removed:", "# [[unit]]")
            yield from (f"# name = {quoted(row.subject)}", "# must_run = true")
    for row in [row for row in report.findings if row.alarming][:_MOST_SUGGESTED]:
        yield from ("", *_prose(f"If it is deliberate that {row.subject} is {row.state}:"))
        entry = Ignore(id=glob.escape(row.id), state=row.state, reason="deliberate")
        yield from (f"# {line}" for line in entry.as_toml().splitlines())


def _key_lines() -> Iterator[str]:
    for table in tables():
        yield ""
        yield from _prose(table.meaning)
        if table.heading:
            yield f"# {table.heading}"
        for key in table.keys:
            yield from _prose(key.meaning + (" Required." if key.required else ""))
            yield f"# {key.name} = {key.default}" if key.default else f"## {key.name} = ..."
    yield from ("", "# [keys]")
    yield from (f"# {action} = {quoted(keys)}" for action, (keys, _) in ACTIONS.items())


def _prose(text: str) -> list[str]:
    return [f"## {line}" for line in textwrap.wrap(text, 96)]
