"""What a canary gets from a search. A runtime's `recall.search(scope, canary)` returns it."""

from msgspec import Struct

from notgreen.config.recall import Canary


class Hit(Struct):
    place: str
    """A path or an id: enough to find it, with none of its text."""
    text: str
    score: float | None = None


class Found(Struct, kw_only=True):
    hits: list[Hit] = []
    ranked: bool = True
    """False where the answer is one text rather than a list."""
    failure: str = ""
    """The search was reached, and failed or warned in these words."""
    records: int | None = None
    """How many the store holds, if the search says so."""
    command: str


def hits_wanted(canary: Canary) -> int:
    """More than the canary allows, to tell a buried answer from a lost one."""
    return canary.limit or max(20, 2 * canary.max_rank)
