"""Settings of the Models pane."""

from notgreen.config.base import Name, Positive, Seconds, Section
from notgreen.config.measuring import require_address


class Models(Section, kw_only=True, frozen=True):
    timeout: Seconds = Seconds(2)
    """How long a server may take to list its models."""
    loading_for: Seconds = Seconds(600)
    """A model that history shows loading for this long is `unreachable`."""
    errors_within: Seconds = Seconds(7 * 86400)
    """How long a refusal, an error that never failed over or an unused dead login is an alarm."""
    failed_turns: Positive = 3
    """A model is `erroring` when this many of its turns in a row have failed."""
    erroring_for: Seconds = Seconds(86400)
    """How long it stays so after the last of them, if no turn follows."""
    login_notice: Seconds = Seconds(3 * 86400)
    """A login that cannot be refreshed is `login-expiring` this long before its end."""
    trial_timeout: Seconds = Seconds(120)
    """How long the deep probe's completion may take, loading the model included."""
    trial_tokens: Positive = 1024
    """The most tokens that it may spend. An agent's own lower limit is used instead."""

    def __post_init__(self) -> None:
        if min(self.timeout, self.trial_timeout) < 0.1:
            raise ValueError("timeout and trial_timeout must be at least 100ms")


class Model(Section, kw_only=True, frozen=True):
    """A model that must be served. `may_sleep` and `paid` hold for the agents' models there too."""

    url: Name
    """The server's address, with or without `/v1`."""
    name: Name
    """The model, as requests name it."""
    api_key: str = ""
    """The server's key, or `${NAME}` for an environment variable."""
    window: Positive | None = None
    """The context size, in tokens, that its users count on."""
    tools: bool = True
    """Whether it is sent tools, so that the deep probe tries one."""
    may_sleep: bool = False
    """The server is switched off at times, and is then `asleep` instead of `unreachable`."""
    paid: bool | None = None
    """A paid server is asked only when deep. By default, any with a public address is."""

    def __post_init__(self) -> None:
        require_address("url", self.url)
