"""The contract between `why` and a system, whose `why.searches(scope, text)` lists these."""

from msgspec import Struct

from notgreen.readings.calls import Call
from notgreen.readings.scope import Scope


class Search(Struct, kw_only=True):
    """One agent's search, in a process of its own."""

    owner: str
    scope: Scope
    run: Call
    """A generator of the bytes read so far, and at last of the list of answers."""
