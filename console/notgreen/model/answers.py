"""What `why` replies. Field names are the JSON contract."""

import re
from typing import Literal

from msgspec import Struct

from notgreen.model.findings import Finding

SAVE = "save"
"""The fix that acts on an answer instead of a row."""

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
    save_to: str = ""
    """The id to give to the fix `save`. Empty unless that can run."""

    @property
    def who(self) -> str:
        return " ".join(filter(None, (self.system, self.place, self.owner)))

    @property
    def fact(self) -> str:
        """The sentence that is offered for saving. The user may edit it."""
        return self.excerpt.strip("… ")


class WhyReply(Struct, kw_only=True):
    """A search so far. The last one has `done` set."""

    text: str
    answers: list[Answer] = []
    progress: str = ""
    done: bool = False


def memory_row(memory_id: str) -> Finding:
    """Stands for a memory file on its way to the gate: one that is not there yet has no row."""
    host = re.match(r"([^/]*):budgets/", memory_id)
    return Finding(
        id=memory_id,
        pane="budgets",
        system="",
        owner="",
        subject=memory_id.rpartition("/")[2],
        state="unknown",
        verdict="unknown",
        says="",
        really="The fact was not saved.",
        host=host[1] if host else "",
    )
