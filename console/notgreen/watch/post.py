"""Turns reports into messages for each channel. Pure: the watcher does the sending and saving."""

from functools import partial

from notgreen.config import Config
from notgreen.engine.watch_status import channel_row
from notgreen.model.findings import Report
from notgreen.model.panes import ALARMS
from notgreen.watch.alarms import Situation
from notgreen.watch.memory import LOG, Memory, address_of
from notgreen.watch.messages import Message, compose_all
from notgreen.watch.news import Told, news_for
from notgreen.watch.outbox import Outbox
from notgreen.watch.sentences import headline


class Post:
    def __init__(self, config: Config) -> None:
        self.memory = Memory()
        self.told_on_disk: dict[str, set[str]] = {}
        """By channel: the alarms that a restart would take as told."""
        self.configure(config)

    def configure(self, config: Config) -> None:
        """Call it only while nothing is on its way. What is remembered is kept."""
        self._settings = config.watch
        self._channels = config.alert
        self._situation: Situation | None = None
        earlier = self.memory
        self.memory = Memory(
            outbox={channel.label: [] for channel in config.alert},
            told={label: {} for label in (LOG, *(channel.label for channel in config.alert))},
            addresses={channel.label: address_of(channel) for channel in config.alert},
        )
        self.memory.take_in(earlier, config.alert)
        self.outboxes = {
            label: Outbox(waiting, config.watch.retry_after, partial(self._may_go, label))
            for label, waiting in self.memory.outbox.items()
        }

    def look(self, report: Report, now: float, time_of_day: float) -> list[str]:
        """Queues the news, and returns its headlines. `now` is by a clock that never jumps."""
        told, every = self.memory.told, self._settings.remind_every
        situation = self._situation = Situation(report, self.memory.episodes, self._settings, now)
        for channel in self._channels:
            outbox = self.outboxes[channel.label]
            if outbox.is_full:
                continue  # it will be told what still stands once there is room
            # News of a channel's own failure could reach it only once that is over.
            own = channel_row(channel.label).id
            news = news_for(told[channel.label], situation, channel.verdicts, every, now, own)
            for kind, items in news.items():
                outbox.add(compose_all(kind, items, report.host, time_of_day), now)
        news = news_for(told[LOG], situation, ALARMS, every, now)
        return [f"{report.host}: {headline(kind, items)}" for kind, items in news.items()]

    def has_seen(self, report: Report) -> bool:
        return self._situation is not None and self._situation.report is report

    def next(self, label: str, report: Report, now: float) -> Message | None:
        """Call it only while nothing is on its way to that channel."""
        if not self.has_seen(report):
            self._situation = None
        if self._situation:
            self._withdraw_recoveries(label, self._situation, now)
        return self.outboxes[label].next(now)

    def _withdraw_recoveries(self, label: str, situation: Situation, now: float) -> None:
        """One that has waited for its channel may no longer be true."""
        outbox, told = self.outboxes[label], self.memory.told[label]
        untrue = {
            item.id: item
            for message in outbox.waiting
            for item in (message.findings if message.kind == "recovery" else ())
            if not situation.bears_out(item)
        }
        outbox.remove(set(untrue), lambda message: message.kind == "recovery")
        for key, item in untrue.items():
            # A try that timed out may have arrived, so the alarm is said again if it stands.
            told.setdefault(key, Told(item=item, at=now, worst=None))

    def _may_go(self, label: str, message: Message) -> bool:
        """A recovery waits for a fresh report. It also waits until it is saved, or after a restart
        a relapse would pass for an alarm that the channel already knows of."""
        if message.kind != "recovery":
            return True
        ended = message.ids - self.memory.told[label].keys()
        return self._situation is not None and ended.isdisjoint(self.told_on_disk.get(label, ()))
