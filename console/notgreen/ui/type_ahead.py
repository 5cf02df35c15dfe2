"""Hands keys to the app one at a time.

Textual routes a burst of keys before it acts on the first. Over a slow link, the text that follows
`a` or `/` would miss its field and run as commands.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable

from textual.app import App
from textual.events import Event, Key
from textual.message_pump import MessagePump

_QUIET_ROUNDS = 2
"""One for the key to reach its binding, and one for the message that the binding sends."""
_MOST_SECONDS = 2.0


class TypeAhead:
    def __init__(self, app: App[str], deliver: Callable[[Event], Awaitable[None]]) -> None:
        self._app = app
        self._deliver = deliver
        self._waiting: deque[Event] = deque()
        self.busy = False

    async def take(self, event: Event) -> None:
        if self.busy:
            self._waiting.append(event)
        elif await self._pass_on(event):
            self.busy = True
            self._app.run_worker(self._deliver_the_rest())

    async def _pass_on(self, event: Event) -> bool:
        """Returns whether the next key must wait for it. Text for a field need not."""
        field = self._app.focused
        text = isinstance(event, Key) and event.is_printable
        await self._deliver(event)
        return not (text and field and field.check_consume_key("a", "a"))

    async def _deliver_the_rest(self) -> None:
        await self._settle()
        while self._waiting:
            if await self._pass_on(self._waiting.popleft()):
                await self._settle()
        self.busy = False

    async def _settle(self) -> None:
        app, quiet = self._app, 0
        while quiet < _QUIET_ROUNDS:
            target = app.focused or app.screen
            for node in (*target.ancestors_with_self, app):
                await _caught_up(node)
            quiet = quiet + 1 if target is (app.focused or app.screen) else 0


async def _caught_up(node: MessagePump) -> None:
    reached = asyncio.Event()
    if node.is_running and node.call_later(reached.set):
        waiting = asyncio.create_task(reached.wait())
        try:  # one that is being removed ends without reading its messages
            either = [waiting] if isinstance(node, App) else [waiting, node.task]
            await asyncio.wait(either, timeout=_MOST_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        finally:
            waiting.cancel()
