"""`notgreen trace NAME|FILE`: what a memory stack of the user's own read, and what it kept."""

import argparse
import os

from notgreen.cli.check import print_json
from notgreen.cli.own_checks import as_path, declared, exit_status, in_worker, known, monitor_of
from notgreen.cli.page_text import print_page
from notgreen.cli.parser import UsageError
from notgreen.cli.planning import make_plan
from notgreen.cli.report_text import paint, print_field
from notgreen.config.recall import Trace
from notgreen.model.errors import Unreadable
from notgreen.model.pages import READ, WRITE, Page, Part, at_each_stage, walk
from notgreen.text.wording import one_line

_DECISIONS_PRINTED = 10


def run(arguments: argparse.Namespace) -> int:
    plan = make_plan(arguments)
    checks, path = plan.scope.config.trace, as_path(arguments.name)
    named = declared(checks, arguments.name, "[[trace]]")
    trace = named or Trace(name=os.path.basename(path) or path, file=path)
    with monitor_of(plan) as monitor:
        import asyncio  # after the fork server has started, so that its forks stay small

        reading = in_worker("traces", "whole", trace)
        try:
            asked = monitor.workers.ask(reading, plan.scope, trace.timeout + 3, redact=False)
            readings, pages = asyncio.run(asked)
        except Unreadable as error:
            missing = not named and str(error).endswith("no such file")
            raise UsageError(
                f"{error}. {known(checks, '[[trace]]')}" if missing else error
            ) from None
        rows, pages = monitor.judged(readings), monitor.redactor.clean(pages)
    if arguments.entry is not None:
        pages = {READ: _followed(pages.get(READ), arguments.entry)}
    elif arguments.view:
        if arguments.view not in pages:
            why = [row.really for row in rows if row.state == "unknown"]
            raise UsageError(" ".join([f"this trace has no {arguments.view} view.", *why]))
        pages = {arguments.view: pages[arguments.view]}
    if arguments.json:
        print_json({"schema": 1, "findings": rows, READ: pages.get(READ), WRITE: pages.get(WRITE)})
        return exit_status(rows)
    for kind, page in pages.items():
        print_page(page if arguments.all else _shortened(page, kind))
        print()
    for row in rows:
        print(f"{paint(f'{row.verdict.upper():8}', row.verdict)}{row.state}  {row.subject}")
        print_field("really", row.really)
        print_field("remedy", row.evidence.remedy)
    return exit_status(rows)


def _followed(page: Page | None, wanted: str) -> Page:
    """The entry with that id, else the only one that holds those words."""
    entries = {p.entry: p for *_, p in walk(page.parts if page else []) if p.entry}
    holding = [key for key, part in entries.items() if wanted.casefold() in part.text.casefold()]
    keys = [wanted] if wanted in entries else holding
    if page is None or not keys:
        raise UsageError(f"no stage of this search holds {wanted!r}, as an id or as text")
    if len(keys) > 1:
        ids = one_line(", ".join(keys))
        raise UsageError(f"{len(keys)} entries hold {wanted!r}. Give one of their ids: {ids}")
    parts = [
        Part(name=stage.name, status=there.status, verdict=there.verdict, note=there.note)
        if there
        else Part(name=stage.name, status="not there")
        for stage, there in at_each_stage(page, keys[0])
    ]
    title = f"The entry {one_line(keys[0], 60)} at each stage"
    return Page(title=title, notes=[entries[keys[0]].text], source=page.source, parts=parts)


def _shortened(page: Page, kind: str) -> Page:
    """A terminal cannot fold what the console keeps behind a key."""
    if kind == WRITE:
        parts, rest = page.parts[:_DECISIONS_PRINTED], "earlier decisions"
    else:
        parts, rest = [part for part in page.parts if part.unit != "searches"], "other searches"
    for *_, part in walk(parts):
        part.text = "" if part.name.endswith(part.text) else part.text
    notes = [*page.notes, *[f"--all also prints the {rest}."] * (len(parts) < len(page.parts))]
    return Page(title=page.title, notes=notes, source=page.source, parts=parts)
