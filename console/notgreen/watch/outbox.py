"""Which of a channel's messages goes next, and when. No one message can hold up the others."""

import math
from collections import Counter
from collections.abc import Callable

from msgspec import Struct

from notgreen.watch.messages import Message, smaller, split_at, without

_LONGEST_RETRY = 900.0
_TRIES_BEFORE_THE_NEXT = 3
_TRIES_BEFORE_SPLITTING = 6
_MOST_REFUSALS = 10
_MOST_WAITING = 100


class NotDelivered(Struct):
    error: str
    refused: bool = False
    """The receiver works, and will not take this message."""
    wait: float = 0.0
    """How long the receiver asked to be left alone."""


class Outbox:
    """Messages go in order. One that the receiver will not take is set aside and tried apart."""

    def __init__(
        self, waiting: list[Message], retry_after: float, may_go: Callable[[Message], bool]
    ) -> None:
        self.waiting = waiting
        self._may_go = may_go
        self._retry_after = retry_after
        self._tries: Counter[str] = Counter()
        self._aside_until: dict[str, float] = {}
        self._suspect = ""
        """A message that keeps failing. If another gets through, the fault is in the message."""
        self._failures = 0
        self._paused_until = self._asked_to_wait_until = -math.inf

    @property
    def has_refusals(self) -> bool:
        return any(each.id in self._aside_until for each in self.waiting)

    @property
    def is_full(self) -> bool:
        return sum(each.id not in self._aside_until for each in self.waiting) >= _MOST_WAITING

    def add(self, messages: list[Message], now: float) -> None:
        self.waiting += messages
        self._paused_until = min(self._paused_until, now + self._retry_after)

    def remove(self, ids: set[str], where: Callable[[Message], bool]) -> None:
        """Takes those findings out of the messages that `where` picks."""
        self.waiting[:] = [
            left
            for each in self.waiting
            for left in (without(each, ids) if where(each) else [each])
        ]

    def next(self, now: float) -> Message | None:
        if now < max(self._paused_until, self._asked_to_wait_until):
            return None
        ready = self._others(now, self._suspect)
        if self._suspect and ready:
            return min(ready, key=lambda each: (self._tries[each.id], len(each.findings)))
        self._suspect = ""
        return min(ready, key=lambda each: each.id in self._aside_until, default=None)

    def delivered(self, message: Message, now: float) -> None:
        self._supersede(message)
        self._replace(message, [])
        if self._suspect:
            self._aside_until[self._suspect] = now + self._pause(self._tries[self._suspect])
        self._suspect, self._failures = "", 0
        if not self.waiting:
            self._tries.clear()
            self._aside_until.clear()

    def failed(self, message: Message, failure: NotDelivered, now: float) -> None:
        suspect, self._suspect = self._suspect, ""
        if failure.wait:
            self._asked_to_wait_until = now + failure.wait
            return
        self._tries[message.id] += 1
        tries = self._tries[message.id]
        is_aside, is_stuck = message.id in self._aside_until, tries >= _TRIES_BEFORE_SPLITTING
        has_several = len(message.findings) > 1
        # A command cannot say that the message is at fault, and not every server does.
        at_fault = failure.refused or (is_aside and (has_several or is_stuck))
        if at_fault and (parts := smaller(message)):
            self._replace(message, parts)
            self._aside_until |= {part.id: now for part in parts if is_aside}
        elif failure.refused or is_aside:
            self._aside_until[message.id] = now + self._pause(tries)
            self._supersede(message)
            if tries >= _MOST_REFUSALS and message.kind == "recovery":
                self._replace(message, [])
        elif is_stuck and has_several and not self._has_a_short_one_besides(message):
            # An outage, or a message that is too large? One finding sent alone will tell.
            parts = split_at(message, len(message.findings) - 1)
            self._replace(message, parts)
            self._suspect = parts[0].id
        elif tries >= _TRIES_BEFORE_THE_NEXT and not suspect and self._others(now, message.id):
            self._suspect = message.id
        else:
            self._failures += 1
            self._paused_until = now + self._pause(self._failures)

    def _supersede(self, message: Message) -> None:
        """Older news of the same rows would now mislead."""
        earlier = {each.id for each in self.waiting[: self.waiting.index(message)]}
        self.remove(message.ids, lambda each: each.id in earlier)

    def _has_a_short_one_besides(self, message: Message) -> bool:
        return any(
            len(each.findings) == 1 and each.ids.isdisjoint(message.ids)
            for each in self.waiting
            if each.id not in self._aside_until and self._may_go(each)
        )

    def _others(self, now: float, but: str) -> list[Message]:
        ready = (each for each in self.waiting if now >= self._aside_until.get(each.id, now))
        return [each for each in ready if each.id != but and self._may_go(each)]

    def _pause(self, failures: int) -> float:
        return min(self._retry_after * 2.0 ** min(failures - 1, 20), _LONGEST_RETRY)

    def _replace(self, message: Message, by: list[Message]) -> None:
        place = self.waiting.index(message)
        self.waiting[place : place + 1] = by
        self._tries.pop(message.id, None)
        self._aside_until.pop(message.id, None)
