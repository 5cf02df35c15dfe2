"""Settings of the Models pane."""

from notgreen.config.base import Name, Positive, Seconds, Section
from notgreen.config.measuring import require_address


class Models(Section, kw_only=True, frozen=True):
    timeout: Seconds = Seconds(2)
    """How long a server may take to list its models."""
    loading_for: Seconds = Seconds(600)
    """A model that has been loading for this long is `unreachable`."""
    errors_within: Seconds = Seconds(7 * 86400)
    """How long these stay alarms: a refusal, an error with no fallback tried, an unused login."""
    failed_turns: Positive = 3
    """A model is `erroring` when this many of its turns in a row have failed."""
    erroring_for: Seconds = Seconds(86400)
    """How long a model stays `erroring` after its last failed turn, if no turn follows."""
    login_notice: Seconds = Seconds(3 * 86400)
    """A login that cannot be refreshed is `login-expiring` this long before its end."""
    trial_timeout: Seconds = Seconds(120)
    """How long a deep check waits for its test question, including loading the model."""
    trial_tokens: Positive = 1024
    """The most tokens that a test question may cost. An agent's own limit applies if lower."""

    def __post_init__(self) -> None:
        if min(self.timeout, self.trial_timeout) < 0.1:
            raise ValueError("timeout and trial_timeout must be at least 100ms")


class Model(Section, kw_only=True, frozen=True):
    """A model to watch. `may_sleep` and `paid` also apply to agents' models on that server."""

    url: Name
    """The server's address, with or without `/v1`."""
    name: Name
    """The model's name, as it is written in requests."""
    api_key: str = ""
    """The server's key, or `${NAME}` for an environment variable."""
    window: Positive | None = None
    """The context size that you count on, in tokens. A smaller one is `small-window`."""
    tools: bool = True
    """Whether the model is offered tools. If so, a deep check tests that it takes one."""
    may_sleep: bool = False
    """Whether the server is switched off at times. It is then `asleep`, not `unreachable`."""
    paid: bool | None = None
    """Whether only a deep check may ask the server. By default, true for a public address."""

    def __post_init__(self) -> None:
        require_address("url", self.url)
