"""Delivers one message. It runs in a worker, so that a channel that hangs holds up nothing."""

import io
import logging
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime

import msgspec

from notgreen.access import commands, http
from notgreen.access.variables import expanded
from notgreen.config.watch import Alert
from notgreen.model.errors import Unreadable
from notgreen.readings.scope import Scope
from notgreen.watch.messages import Message, for_a_webhook
from notgreen.watch.outbox import NotDelivered

_REFUSALS = (400, 413, 414, 415, 422)
"""These speak of the message. A 401 or a 404 is the channel's own fault, and passes with it."""
_LONGEST_WAIT = 3600.0
# Healthchecks answers 200 "OK (not found)", and some chat services 200 with `"ok": false`.
_DECLINED = re.compile(r'(?i)^OK \(.{1,40}\)$|(?<=^\{)\s*"ok":\s*false')


def deliver(scope: Scope, channel: Alert, message: Message) -> NotDelivered | None:
    """Raises `Unreadable` where there is no more to say than the cause."""
    if channel.webhook:
        headers = {name: _expanded(value) for name, value in channel.headers.items()}
        return _request(channel.webhook, channel.timeout, for_a_webhook(message), headers)
    if channel.command:
        _run(scope, channel, message)
    else:
        _through_apprise(_expanded(channel.apprise), message)
    return None


def beat(scope: Scope, url: str, timeout: float) -> NotDelivered | None:
    return _request(url, timeout, None, {})


def _request(
    written: str, timeout: float, body: object, headers: dict[str, str]
) -> NotDelivered | None:
    url = _expanded(written)
    try:
        reply = http.request(url, json=body, headers=headers, timeout=timeout)
    except Unreadable as error:  # the address itself is often the secret
        return NotDelivered(str(error).removeprefix(f"{url}: "))
    if not 200 <= reply.status < 300:
        wait = _seconds_in(reply.headers.get("retry-after", ""))
        return NotDelivered(f"it answered HTTP {reply.status}", reply.status in _REFUSALS, wait)
    if declined := _DECLINED.search(reply.text.strip()):
        return NotDelivered(f"it answered HTTP {reply.status}, but with {declined[0].strip()}")
    return None


def _seconds_in(retry_after: str) -> float:
    """The header holds a number of seconds, or a date."""
    seconds = 0.0
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after):
        seconds = float(retry_after)
    else:
        with suppress(ValueError, OverflowError):
            seconds = parsedate_to_datetime(retry_after).timestamp() - time.time()
    return min(max(seconds, 0.0), _LONGEST_WAIT)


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
    if "overflow=" not in address:  # by default it sends what the service will refuse
        for service in sender:
            service.overflow_mode = apprise.OverflowMode.SPLIT
    mood = {"recovery": apprise.NotifyType.SUCCESS, "test": apprise.NotifyType.INFO}
    log = io.StringIO()
    logging.getLogger("apprise").addHandler(logging.StreamHandler(log))
    kind = mood.get(message.kind, apprise.NotifyType.FAILURE)
    if not sender.notify(message.body, message.title, kind, apprise.NotifyFormat.TEXT):
        raise Unreadable(log.getvalue().strip().partition("\n")[0] or "Apprise could not send")


def _expanded(written: str) -> str:
    return expanded(written, hide_all=True, may_be_empty=True)
