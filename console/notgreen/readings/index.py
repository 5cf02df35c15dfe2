"""What is stored, beside what is indexed."""

from msgspec import Struct

from notgreen.model.panes import Pane
from notgreen.readings.base import Reading


class Sweep(Struct, kw_only=True):
    """A worker's one catch-up, which runs when it starts."""

    running: bool
    began: float
    bootstrapped: bool = False
    """It began by working the watermarks out afresh."""


class SyncedTable(Reading, kw_only=True):
    """One table of one project. Each stored row is in exactly one of the counts."""

    pane: Pane = "index"
    stored: int
    indexed: int = 0
    empty: int = 0
    unreachable: int = 0
    in_flight: int = 0
    pending: int = 0
    backlog: int = 0
    burnt: int = 0
    unsorted: int = 0
    """Not indexed, and the watermark that would tell why cannot be read."""
    mark: int | None = 0
    newest: int = 0
    missing_ids: str = ""
    """The first few runs, such as "58-117, 120"."""
    missing_since: float | None = None
    """When the oldest row of the gap was stored."""
    off: bool = False
    """Chroma is switched off."""
    switch: str = ""
    """The setting that does so."""
    no_documents: bool = False
    """Chroma holds nothing, of any project."""
    writer_alive: bool | None = None
    sweep: Sweep | None = None
    """None where no live worker's log tells."""
    worker_id: str = ""
    marks_file: str = ""
    really_from: str = ""
    command: str = ""

    @property
    def gap(self) -> int:
        return self.burnt + self.backlog + self.pending + self.unsorted


class Embedder(Struct):
    provider: str
    model: str

    def __str__(self) -> str:
        return "/".join(part for part in (self.provider, self.model) if part) or "the default"


class NotesIndex(Reading, kw_only=True):
    """An agent's notes. Paths are from its workspace."""

    pane: Pane = "index"
    off: str = ""
    """Why no index is expected."""
    created: bool = True
    garbled: list[str] = []
    """Notes that are not UTF-8, each with what is wrong."""
    untried: bool = False
    """Its runtime builds it at the agent's first search, which has not come yet."""
    stored: int = 0
    indexed: int = 0
    chunks: int = 0
    without_vector: int = 0
    missing: list[str] = []
    stale: list[str] = []
    deleted: list[str] = []
    outside: list[str] = []
    in_flight: list[str] = []
    unreadable: list[str] = []
    """Each with its cause."""
    hollow: bool = False
    """There is text to index, and not one chunk of it."""
    gap_key: int = 0
    """Stays the same for as long as the first note of the gap waits."""
    configured: Embedder
    built_with: Embedder | None = None
    mismatched: bool = False
    writer_alive: bool | None = None
    settings_key: str = ""
    """Where in its config this agent's search is set."""
    says_from: str = ""
    really_from: str = ""
    command: str = ""
    reindex_command: str = ""

    @property
    def gap(self) -> int:
        return len(self.missing) + len(self.stale) + len(self.deleted)


class EmbeddingTrial(Reading, kw_only=True):
    """A real call to the embedder. It joins the index that has the same id, if there is one."""

    pane: Pane = "index"
    asked: str
    error: str = ""
    status: int | None = None
    dense_chars: int = 0
    """The length of a second, dense text; 0 if none could be sent."""
    dense_error: str = ""
