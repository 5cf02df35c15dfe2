"""Delivers one message. It runs in a worker, so that a channel that hangs holds up nothing."""

import io
import logging
import os
import re

import msgspec

from notgreen.access import commands, http, tracking
from notgreen.config.watch import Alert
from notgreen.model.errors import Unreadable
from notgreen.readings.scope import Scope
from notgreen.watch.messages import Message


def deliver(scope: Scope, channel: Alert, message: Message) -> None:
    """Raises `Unreadable` with the cause."""
    if channel.webhook:
        headers = {name: _expanded(value) for name, value in channel.headers.items()}
        _request(channel.webhook, channel.timeout, msgspec.to_builtins(message), headers)
    elif channel.command:
        _run(scope, channel, message)
    else:
        _through_apprise(_expanded(channel.apprise), message)


def beat(scope: Scope, url: str, timeout: float) -> None:
    _request(url, timeout, None, {})


def _request(written: str, timeout: float, body: object, headers: dict[str, str]) -> None:
    url = _expanded(written)
    try:
        reply = http.request(url, json=body, headers=headers, timeout=timeout)
    except Unreadable as error:  # the address itself is often the secret
        raise Unreadable(str(error).removeprefix(f"{url}: ")) from None
    if not 200 <= reply.status < 300:
        raise Unreadable(f"it answered HTTP {reply.status}")


def _run(scope: Scope, channel: Alert, message: Message) -> None:
    program, *arguments = channel.command
    told = {"KIND": message.kind, "TITLE": message.title, "BODY": message.body}
    finished = commands.run(
        [str(scope.configured(program)) if "/" in program else program, *arguments],
        timeout=channel.timeout,
        user=scope.user,
        env=commands.environment(scope.user) | {f"NOTGREEN_{k}": v for k, v in told.items()},
        stdin=msgspec.json.encode(message).decode() + "\n",
    )
    if finished.status:
        raise Unreadable(f"{program} failed: {finished.complaint}")


def _through_apprise(address: str, message: Message) -> None:
    try:
        import apprise
    except ImportError:
        raise Unreadable("Apprise is not installed: install notgreen's `apprise` extra") from None
    sender = apprise.Apprise()
    if not sender.add(address):
        raise Unreadable("Apprise does not accept this address")
    mood = {"recovery": apprise.NotifyType.SUCCESS, "test": apprise.NotifyType.INFO}
    log = io.StringIO()
    logging.getLogger("apprise").addHandler(logging.StreamHandler(log))
    kind = mood.get(message.kind, apprise.NotifyType.FAILURE)
    if not sender.notify(message.body, message.title, kind, apprise.NotifyFormat.TEXT):
        raise Unreadable(log.getvalue().strip().partition("\n")[0] or "Apprise could not send")


def _expanded(written: str) -> str:
    def value(match: re.Match[str]) -> str:
        if match[1] not in os.environ:
            raise Unreadable(f"the variable {match[1]} is not set")
        tracking.hide([os.environ[match[1]]])
        return os.environ[match[1]]

    return re.sub(r"\$\{(\w+)\}", value, written)
