"""What a restart must not forget, and how it is kept in the history file."""

import hashlib
from collections.abc import Sequence

import msgspec
from msgspec import Struct

from notgreen.config.watch import Alert
from notgreen.text.redaction import Redactor
from notgreen.watch.alarms import Episodes
from notgreen.watch.messages import Message, compose_all
from notgreen.watch.news import Told

LOG = ""
"""The label under which `watch`'s own log is told things, as a channel is."""


class Memory(Struct):
    episodes: Episodes = {}
    outbox: dict[str, list[Message]] = {}
    """By channel, oldest first."""
    told: dict[str, dict[str, Told]] = {}
    """By channel and row. What waits in the outbox counts as told."""
    addresses: dict[str, str] = {}
    """A digest of where each channel leads."""

    def take_in(self, stored: "Memory", channels: Sequence[Alert]) -> None:
        """Adds what an earlier run left, for the channels that there are now."""
        _upgrade(stored, channels)
        ended_meanwhile = {key for key, each in self.episodes.items() if each.over or each.relapses}
        self.episodes = stored.episodes | self.episodes
        self.told[LOG] = stored.told.get(LOG, {}) | self.told.get(LOG, {})
        for channel in channels:
            label, address = channel.label, address_of(channel)
            waiting = [part for each in stored.outbox.get(label, []) for part in _fitted(each)]
            told = stored.told.get(label, {})
            if stored.addresses.get(label, address) != address:
                on_their_way = {key for message in waiting for key in message.ids}
                told = {key: told[key] for key in told.keys() & on_their_way}
            for key in told.keys() & ended_meanwhile:
                told[key].worst = None
            self.outbox.setdefault(label, [])[:0] = waiting
            self.told[label] = told | self.told.get(label, {})

    def mask(self, redactor: Redactor) -> None:
        """In place, since a message may be on its way."""
        self.episodes = redactor.clean(self.episodes)
        for label, told in self.told.items():
            self.told[label] = redactor.clean(told)
        for message in (each for waiting in self.outbox.values() for each in waiting):
            message.title, message.body, message.findings = redactor.clean(
                (message.title, message.body, message.findings)
            )


def address_of(channel: Alert) -> str:
    target = msgspec.json.encode([channel.webhook, channel.command, channel.apprise])
    return hashlib.sha256(target).hexdigest()[:6]


def _upgrade(stored: Memory, channels: Sequence[Alert]) -> None:
    """Earlier releases kept one record for all. A channel that had been told anything has an
    outbox, if an empty one."""
    for key, episode in stored.episodes.items():
        item, episode.told = episode.told, None
        if item is None:
            continue
        episode.due = True
        heard = [
            c.label for c in channels if c.label in stored.outbox and item.verdict in c.verdicts
        ]
        for label in () if episode.over else (LOG, *heard):
            told = Told(item=item, at=episode.told_at, worst=item.verdict)
            stored.told.setdefault(label, {})[key] = told


def _fitted(message: Message) -> list[Message]:
    if message.fits:
        return [message]
    return compose_all(message.kind, message.findings, message.host, message.at.timestamp())
