"""The contract between `why` and a system, whose `why.searches(scope, text)` lists these."""

from msgspec import Struct

from notgreen.readings.calls import Call
from notgreen.readings.scope import Scope


class Memory(Struct, kw_only=True):
    """The file to which `save` adds a fact. It need not exist yet."""

    id: str
    """That of its row in Budgets, once it has one."""
    owners: list[str]
    """Whose answers it serves."""
    save: Call
    """Builds the fix, or raises `Refused`."""


class Search(Struct, kw_only=True):
    """One agent's search, in a process of its own."""

    owner: str
    scope: Scope
    run: Call
    """A generator of the bytes read so far, and at last of the list of answers."""
    memories: Call | None = None
    """Lists each `Memory` of this agent."""
