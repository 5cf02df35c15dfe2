"""Spares the engine the readings that a resident has sent before.

A resident yields every unit when one changes. Unpacking them all anew, several times a second,
would scatter the engine's heap.
"""

import pickle

from msgspec.structs import replace

from notgreen.engine.workers.wire import Reply
from notgreen.readings.base import Reading
from notgreen.readings.probes import Outcome


class Sent:
    """The worker's end."""

    def __init__(self) -> None:
        self._places: dict[int, int] = {}
        self._count = 0

    def without_repeats(self, reply: Reply) -> Reply:
        if not isinstance(reply.value, Outcome):
            return reply
        new: list[Reading] = []
        order, places = [], {}
        for place, reading in enumerate(reply.value.readings):
            # Not the object itself, which its reader may have changed since.
            mark = hash(pickle.dumps(reading))
            places[mark] = place
            order.append(self._places.get(mark, self._count + len(new)))
            if mark not in self._places:
                new.append(reading)
        self._places, self._count = places, len(order)
        return replace(reply, value=replace(reply.value, readings=new), order=order)


class Received:
    """The engine's end."""

    def __init__(self) -> None:
        self._readings: list[Reading] = []

    def fill_in(self, reply: Reply) -> None:
        if reply.order is not None:
            known = [*self._readings, *reply.value.readings]
            self._readings = reply.value.readings = [known[place] for place in reply.order]
