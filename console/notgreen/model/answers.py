"""What `why` replies. Field names are the JSON contract."""

from typing import Literal

from msgspec import Struct

Diagnosis = Literal[
    "never-written",
    "only-in-chat",
    "compacted-away",
    "pruned",
    "cut",
    "refused",
    "not-indexed",
    "searchable",
    "in-prompt",
    "unknown",
]


class Answer(Struct, kw_only=True):
    owner: str
    diagnosis: Diagnosis
    path: str | None = None
    line: int | None = None
    advice: str
    system: str = ""
    place: str = ""
    excerpt: str = ""
    exact: bool = True
    """False for a near match."""
    seen_by: list[str] = []
    """The kinds of session that can see it."""
    complete: bool = True
    """False if something could not be searched, which the advice then names."""


class WhyReply(Struct, kw_only=True):
    """A search so far. The last one has `done` set."""

    text: str
    answers: list[Answer] = []
    progress: str = ""
    done: bool = False
