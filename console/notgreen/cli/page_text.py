"""A page of stored text, for the shell."""

import textwrap

from notgreen.cli.check import print_json
from notgreen.cli.report_text import paint
from notgreen.model.pages import Page, walk
from notgreen.text.amounts import amount
from notgreen.text.wording import one_line


def print_page(page: Page, as_json: bool = False, with_text: bool = True) -> None:
    """Without their text, only the outer parts are printed."""
    if as_json:
        print_json({"schema": 1, "page": page})
        return
    print(page.title, *page.notes, sep="\n")
    if page.source:
        print(paint(f"Read from {page.source}", ""))
    print()
    for *above, part in walk(page.parts):
        if above and not with_text:
            continue
        indent = "    " * len(above)
        cells = (
            one_line(part.name),
            part.status and paint(part.status, part.verdict),
            "" if part.size is None else amount(part.size, part.unit),
            "" if part.recorded else "(worked out)",
        )
        print(indent + "  ".join(filter(None, cells)))
        if part.note:
            print(textwrap.indent(part.note, f"{indent}  "))
        if with_text and part.text:
            print(textwrap.indent(part.text.rstrip("\n"), f"{indent}  | ", lambda line: True))
