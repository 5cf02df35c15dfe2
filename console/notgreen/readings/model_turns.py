"""What real turns, and the stored logins, tell of a model."""

from msgspec import Struct

from notgreen.model.panes import Pane
from notgreen.readings.base import Reading


class ModelTurn(Struct, kw_only=True):
    """How one model's part in one turn ended."""

    at: float
    user: str = ""
    failed: bool = False
    refused: bool = False
    """It failed on the key, the login or the bill."""
    accepted: bool = False
    """The provider took at least one of its calls, whatever came of them."""
    status: int | None = None
    error: str = ""


class Takeover(Struct, kw_only=True):
    """An agent's turns of the last day that were meant for its primary model."""

    agent: str
    answered: int
    by_fallbacks: int
    fallback: str
    """The one that answered last."""
    goes_on: bool
    """A fallback answered the latest of them."""


class Login(Struct, kw_only=True):
    """It holds no secret."""

    name: str
    origin: str
    renew: str = ""
    """A command that logs in again."""
    ends_at: float | None = None
    """None where it has no date, or is refreshed as needed."""
    refresh_failed: bool = False
    """Then `ends_at` is when, if that was recorded."""

    @property
    def id(self) -> str:
        return f"{self.origin} {self.name}"

    @property
    def lasts_until(self) -> float:
        return self.ends_at or (0 if self.refresh_failed else float("inf"))


class EndingLogin(Reading, kw_only=True):
    """A login that has ended or will. It gets a row unless a model's row stands for it."""

    pane: Pane = "models"
    login: Login
    agents: list[str]
    replaced: bool
    """Another login to the same provider outlasts it."""
