"""Settings of the headless watcher and its alerts."""

from typing import Literal

from notgreen.config.base import Name, Positive, Seconds, Section
from notgreen.config.measuring import require_address

Alarm = Literal["fail", "unknown", "warn"]


class Watch(Section, kw_only=True, frozen=True):
    debounce: Seconds = Seconds(60)
    """An alarm that is over within this time, and stays away, sends nothing."""
    recover_after: Seconds = Seconds(300)
    """How long a row must stay well before its recovery is sent. It doubles with each relapse."""
    remind_every: Seconds = Seconds(86400)
    """How often standing alarms are sent again. 0 is never."""
    retry_after: Seconds = Seconds(15)
    """The first wait after a failed delivery. It doubles, up to 15 minutes."""
    heartbeat_url: str = ""
    """`watch` calls this address regularly, so that a service can tell you when the calls stop."""
    heartbeat_every: Seconds = Seconds(60)
    """How often `heartbeat_url` is called."""
    listen: str = ""
    """Serve /metrics on this "PORT" of loopback, or on "HOST:PORT"."""
    textfile: str = ""
    """Keep the metrics in this file, for node_exporter's textfile collector."""
    most_series: Positive = 200
    """How many alarms get a Prometheus series of their own. The rest are only counted."""

    def __post_init__(self) -> None:
        require_address("heartbeat_url", self.heartbeat_url)
        if self.listen:
            listen_address(self.listen)
        if min(self.retry_after, self.heartbeat_every) < 0.1:
            raise ValueError("retry_after and heartbeat_every must be at least 100ms")


class Alert(Section, kw_only=True, frozen=True):
    """Where `notgreen watch` speaks up. Give one of `webhook`, `command` and `apprise`."""

    name: str = ""
    """The channel's name in messages. You need it if you have two channels of one kind."""
    webhook: str = ""
    """An address that gets each alert as JSON. `${NAME}` is an environment variable."""
    headers: dict[str, str] = {}
    """HTTP headers to send to the webhook."""
    command: tuple[Name, ...] = ()
    """A program that gets the JSON on standard input. It is run without a shell."""
    apprise: str = ""
    """An Apprise address, such as "ntfy://…" or "tgram://…". Needs the `apprise` extra."""
    verdicts: tuple[Alarm, ...] = ("fail", "unknown", "warn")
    """Which alarms go here."""
    timeout: Seconds = Seconds(20)
    """How long one delivery may take."""

    @property
    def kinds(self) -> list[str]:
        return [kind for kind in ("webhook", "command", "apprise") if getattr(self, kind)]

    @property
    def label(self) -> str:
        return self.name or self.kinds[0]

    def __post_init__(self) -> None:
        if len(self.kinds) != 1:
            raise ValueError("needs exactly one of webhook, command and apprise")
        require_address("webhook", self.webhook)
        if self.headers and not self.webhook:
            raise ValueError("headers goes only with webhook")
        if self.timeout < 0.1 or not self.verdicts:
            raise ValueError("timeout must be at least 100ms, and verdicts cannot be empty")


def listen_address(written: str) -> tuple[str, int]:
    host, _, port = written.rpartition(":")
    if not (port.isdecimal() and 0 < int(port) < 65536):
        raise ValueError(f'listen: {written!r} is not like "9877" or "0.0.0.0:9877"')
    return host.strip("[]") or "127.0.0.1", int(port)
