"""Reads the page that a row or an agent offers."""

import asyncio

from notgreen.engine.monitor import Monitor
from notgreen.model.errors import Absent, Unreadable
from notgreen.model.pages import SEARCH, Holder, Page, walk
from notgreen.readings.calls import Call, call
from notgreen.readings.scope import Scope
from notgreen.text.wording import sentence

_DEADLINE = 10.0
_SEARCH_DEADLINE = 90.0
_LONGEST_TEXT = 200_000
_MOST_TEXT = 4_000_000


async def open_page(monitor: Monitor, holder: Holder, kind: str, question: str) -> Page:
    origin = monitor.origin(holder)
    if origin is None or kind not in origin[0].pages:
        raise Unreadable("It is no longer there.")
    reading, scope = origin
    if kind == SEARCH and scope.read_only:
        raise Unreadable("notgreen is read-only here, and a search may wake a model.")
    if kind == SEARCH and not (scope.live or monitor.plan.demo):
        raise Unreadable("A search asks a running program, and these are saved files.")
    asked = {"question": question} if kind == SEARCH else {}
    deadline = _SEARCH_DEADLINE if asked else _DEADLINE
    offer = scope.disguise.search(reading) if asked and scope.disguise else reading.pages[kind]
    try:
        page: Page = await monitor.workers.ask(
            call(bounded, offer, asked), scope, deadline, redact=False
        )
    except Absent as error:
        raise Unreadable(str(error)) from None
    # Masking megabytes takes seconds, in which the screen must still answer.
    return await asyncio.to_thread(monitor.redactor.clean, page)


def bounded(scope: Scope, offer: Call, asked: dict[str, str]) -> Page:
    """Runs in the worker. A text is cut between words, so that a secret stays whole for masking."""
    page: Page = offer(scope, **asked)
    room = _MOST_TEXT
    for *_, part in walk(page.parts):
        if len(part.text) > (most := min(room, _LONGEST_TEXT)):
            end = max(0, *(part.text.rfind(gap, 0, most) for gap in " \n"))
            left_out = f"Too long to show: notgreen left out {len(part.text) - end:,} characters."
            part.text, part.note = part.text[:end], f"{sentence(part.note)} {left_out}".lstrip()
        room -= len(part.text)
    return page
