"""The real watcher on a made-up box, with a clock that skips every wait."""

import asyncio
import json
import pickle
import selectors
from types import SimpleNamespace

import msgspec

from notgreen.config.loading import parse_config
from notgreen.engine.history.store import StoreError
from notgreen.model.findings import Report
from notgreen.text.redaction import Redactor
from notgreen.watch.outbox import NotDelivered
from notgreen.watch.watcher import Watcher
from tests.ui.fake_box import NOW

DOWN = NotDelivered("it answered HTTP 500")
REFUSED = NotDelivered("it answered HTTP 400", refused=True)


class _Skipping(selectors.DefaultSelector):
    now = 0.0

    def select(self, timeout=None):
        self.now += timeout
        return []


class _Loop(asyncio.SelectorEventLoop):
    def __init__(self):
        self._skipping = _Skipping()
        super().__init__(self._skipping)

    def time(self):
        return self._skipping.now


class Receiver:
    def __init__(self):
        self.got, self.tried = [], []
        self.answer = lambda message: None
        self.loses_replies = False

    def said(self):
        return [(each.kind, *(item.subject for item in each.findings)) for each in self.got]

    def believes(self):
        """The last thing that it heard of each row."""
        return {item.id: (each.kind, item) for each in self.got for item in each.findings}


class Box:
    """Stands in for the monitor, its workers and its history file."""

    def __init__(self, settings="", channels=("hook",), stored=None):
        self.settings, self.channels = settings, dict.fromkeys(channels, "")
        self.receivers = {name: Receiver() for name in channels}
        self.stored = dict(stored or {})
        self.disk = "well"
        self.clock_error = 0.0
        self.on_delivery = lambda message: None
        self.log, self.own_notes, self.redactor = [], {}, Redactor()
        self.history = SimpleNamespace(store=self, close=self._close)
        self.workers = self
        self._loop = _Loop()
        self.show([])
        self._start()

    def show(self, rows, **fields):
        self.report = Report(host="box", at=NOW, verdict="fail", findings=rows, **fields)

    def live(self, seconds, rows=None, **fields):
        if rows is not None:
            self.show(rows, **fields)
        self._loop.run_until_complete(asyncio.sleep(seconds))
        assert not self._task.done(), self._task.result()
        return self.receivers["hook"].said()

    def add_channel(self, name, more="", restart=True):
        self.channels[name], self.receivers[name] = more, Receiver()
        self.restart() if restart else self.edit_config()
        return self.receivers[name]

    def restart(self, killed=False):
        self._stop(killed)
        self._start()

    def end(self):
        self._stop(killed=True)
        self._loop.close()

    def edit_config(self):
        alerts = "".join(
            f'[[alert]]\nname = "{name}"\nwebhook = "http://127.0.0.1/{name}"\n{more}\n'
            for name, more in self.channels.items()
        )
        config = parse_config(f"[watch]\n{self.settings}\n{alerts}")
        self.plan = SimpleNamespace(scope=SimpleNamespace(config=config))

    def _start(self):
        self.edit_config()

        async def watch():
            self._watcher = Watcher(self, self.log.append)
            await self._watcher.run()
            await self._watcher.leave(on_purpose=False)

        self._task = self._loop.create_task(watch())
        self._loop.run_until_complete(asyncio.sleep(0))

    def _stop(self, killed):
        if not killed:
            self._watcher.stop()
            self._loop.run_until_complete(self._task)
        if tasks := asyncio.all_tasks(self._loop):
            for task in tasks:
                task.cancel()
            self._loop.run_until_complete(asyncio.wait(tasks))

    def now(self):
        return NOW.timestamp() + self._loop.time() + self.clock_error

    def report_again(self):
        pass

    async def run(self, on_report):
        await asyncio.Event().wait()

    async def ask(self, call, scope, deadline):
        (channel, message), _ = pickle.loads(call.arguments)
        receiver = self.receivers[channel.label]
        receiver.tried.append((self._loop.time(), message))
        failure = receiver.answer(message)
        if failure is None:
            self.on_delivery(message)
            receiver.got.append(message)
        await asyncio.sleep(1)
        return failure or (NotDelivered("no answer in 20s") if receiver.loses_replies else None)

    async def all(self, table, kind):
        await self._touch_the_disk()
        return {key: json.loads(body) for key, body in self.stored.items()}

    async def put(self, table, key, at, value):
        await self._touch_the_disk()
        if self.disk == "full":
            raise StoreError("database or disk is full")
        self.stored[key] = msgspec.json.encode(value)

    async def _close(self, now):
        if self.disk == "hung":
            await self._touch_the_disk()

    async def _touch_the_disk(self):
        while self.disk == "hung":
            await asyncio.sleep(30)
        if self.disk == "locked":
            raise StoreError("database is locked")
