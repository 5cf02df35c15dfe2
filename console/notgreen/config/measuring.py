"""How a check in our config names the thing that it asks."""

from typing import Any, Literal

from notgreen.config.base import Name, Seconds, Section


class Fetch(Section, kw_only=True, frozen=True):
    """An answer from a server or a program."""

    url: str = ""
    """An HTTP address. Here and in `headers`, `${NAME}` is an environment variable."""
    body: dict[str, Any] | None = None
    """Sent to `url` as JSON, which makes the request a POST."""
    headers: dict[str, str] = {}
    """The HTTP headers to send to `url`."""
    command: tuple[str, ...] = ()
    """A program and its arguments. No shell reads them."""
    pick: str = ""
    """A dotted path into a JSON answer, such as "result.chunks". `*` takes every item."""

    def one_of(self, *keys: str) -> str:
        """Which of these keys is set. None, or several, is an error."""
        given = [key for key in keys if self.is_set(key)]
        if len(given) != 1:
            found = f"not {' and '.join(given)} together" if given else "none is set"
            raise ValueError(f"needs one of {', '.join(keys)}: {found}")
        return given[0]

    def is_set(self, key: str) -> bool:
        return getattr(self, key) not in (None, "", (), {})

    def only_with(self, owners: tuple[str, ...], *keys: str) -> None:
        """Refuse a key that would be ignored without a word."""
        for key in keys:
            if self.is_set(key) and not any(map(self.is_set, owners)):
                raise ValueError(f"{key} goes only with {' or '.join(owners)}")

    def __post_init__(self) -> None:
        self.only_with(("url",), "body", "headers")
        require_address("url", self.url)


class Measurement(Fetch, kw_only=True, frozen=True):
    """One side of a comparison: a number, or a set of values."""

    label: str = ""
    """A word or two for this side, such as "sent"."""
    sqlite: str = ""
    """The path of a database for `query`."""
    postgres: str = ""
    """A libpq connection string or URI for `query`. `${NAME}` is an environment variable."""
    query: str = ""
    """One SQL statement. It is run read-only."""
    qdrant: str = ""
    """A Qdrant server's address. This side then counts the points of `collection`."""
    collection: str = ""
    """The Qdrant collection to count."""
    api_key: str = ""
    """Qdrant's API key, or `${NAME}` for an environment variable."""
    field: str = ""
    """Takes the distinct values of this payload field, instead of the points."""
    has: str = ""
    """Counts only the points that have this payload field."""
    filter: dict[str, Any] | None = None
    """Counts only the points that match this Qdrant filter."""
    requests: Literal["writes", "searches"] | None = None
    """Counts the writes or searches that Qdrant has answered since it started."""
    files: str = ""
    """A glob. Its values are the paths below the last folder that has no wildcard."""
    file: str = ""
    """One file that holds a number, JSON, or a value on each line."""
    value: float | tuple[str | int, ...] | None = None
    """A fixed number or list."""
    strip: str = ""
    """A prefix to drop from each value, so that two stores' paths agree."""

    @property
    def kind(self) -> str:
        return self.one_of(
            "sqlite", "postgres", "qdrant", "url", "command", "files", "file", "value"
        )

    @property
    def is_saved(self) -> bool:
        """Whether it can be taken with nothing running."""
        return self.kind in ("sqlite", "files", "file", "value")

    def __post_init__(self) -> None:
        super().__post_init__()
        needed = {"sqlite": "query", "postgres": "query", "qdrant": "collection"}.get(self.kind)
        if needed and not self.is_set(needed):
            raise ValueError(f"{needed} is required with {self.kind}")
        self.only_with(("sqlite", "postgres"), "query")
        self.only_with(("qdrant",), "collection", "api_key", "field", "has", "filter", "requests")
        self.only_with(("url", "command", "file"), "pick")
        require_address("qdrant", self.qdrant)
        if self.requests and (self.field or self.has or self.filter):
            raise ValueError("requests does not go with field, has or filter")

    def require_set(self, key: str) -> None:
        if self.requests or isinstance(self.value, float):
            raise ValueError(f"{key} is a number, and a set of values is needed")


class Compare(Section, kw_only=True, frozen=True):
    name: Name
    """The name of its row."""
    left: Measurement
    """The first side to measure, such as what was sent."""
    right: Measurement
    """The second side, such as what was stored."""
    must: Literal["equal", "at-most", "at-least", "both-nonzero", "same-set", "subset"] = "equal"
    """What left must be, compared with right. `same-set` and `subset` compare lists of values."""
    tolerance: float = 0
    """How far apart the numbers may be, or how many values may differ."""
    remedy: str = ""
    """What to do when it fails, shown with the evidence."""
    every: Seconds = Seconds(300)
    """How often it is measured. A changed file is measured again at once."""
    timeout: Seconds = Seconds(10)
    """How long each side may take."""

    @property
    def as_sets(self) -> bool:
        return self.must in ("same-set", "subset")

    def __post_init__(self) -> None:
        require_pace(self.every, self.timeout)
        if not self.tolerance >= 0:
            raise ValueError("tolerance must be 0 or more")
        if self.left.kind == self.right.kind == "value":
            raise ValueError("left and right are both constants, so nothing is measured")
        if self.as_sets:
            self.left.require_set("left")
            self.right.require_set("right")


class Qdrant(Section, kw_only=True, frozen=True):
    url: Name
    """The Qdrant server's address."""
    collection: Name
    """The collection to check."""
    name: str = ""
    """Shown instead of the collection's name."""
    api_key: str = ""
    """A read-only key is enough. `${NAME}` is an environment variable."""
    source: Measurement | None = None
    """Where the records come from, written like one side of a comparison. Each needs a point."""
    key: str = ""
    """The payload field that holds the source's values. The default is the point's id."""
    chunk_number: str = ""
    """The payload field that numbers a document's chunks. It must not skip or repeat."""
    text: str = ""
    """The payload field with a chunk's text, to find chunks that are stored more than once."""
    document: tuple[Name, ...] = ("file_path",)
    """The payload fields that together name a document."""
    fields: tuple[Name, ...] = ()
    """Payload fields that searches filter on. One that no point has is a gap."""
    searched_within: Seconds = Seconds(86400)
    """It is `write-only` after this long with writes and no search. 0 turns that check off."""
    every: Seconds = Seconds(300)
    """How often it is read."""
    timeout: Seconds = Seconds(10)
    """How long each request or query may take."""

    @property
    def label(self) -> str:
        return self.name or self.collection

    def __post_init__(self) -> None:
        require_address("url", self.url)
        require_pace(self.every, self.timeout)
        if self.source:
            self.source.require_set("source")
        elif self.key:
            raise ValueError("key goes only with source")


def require_address(key: str, address: str) -> None:
    if address and not address.lower().startswith(("http://", "https://", "${")):
        raise ValueError(f"{key} must start with http:// or https://")


def require_pace(every: Seconds | None, timeout: Seconds) -> None:
    if every is not None and every < 1:
        raise ValueError("every must be at least 1s")
    if not 0.1 <= timeout <= 3600:
        raise ValueError("timeout must be between 100ms and 1h")
