"""`notgreen watch`: headless, until it is stopped."""

import argparse
import asyncio
import fcntl
import hashlib
import os
import signal
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from notgreen.access.accounts import open_private
from notgreen.cli import heap
from notgreen.cli.boxes import hosts_of
from notgreen.cli.parser import UsageError
from notgreen.cli.planning import make_plan, user_units_dir
from notgreen.cli.watched_boxes import WatchedBoxes
from notgreen.config.watch import listen_address
from notgreen.engine.history.store import StoreError
from notgreen.engine.local_box import LocalBox
from notgreen.engine.monitor import Monitor
from notgreen.engine.plan import Plan
from notgreen.engine.watch_status import NOTE
from notgreen.engine.workers.read_lock import runtime_dir
from notgreen.model.errors import Unreadable
from notgreen.model.platform import on_mac
from notgreen.readings.watch import LISTENER, TEXTFILE
from notgreen.watch import launch_agent, unit
from notgreen.watch.log import Log
from notgreen.watch.messages import compose
from notgreen.watch.watcher import TICK_SECONDS, Watcher, where_alerts_go

if TYPE_CHECKING:
    from notgreen.watch.publishing import Publisher

_NOT_DELIVERED = 2
_STDOUT = 1


def run(arguments: argparse.Namespace) -> int:
    if arguments.now is not None:
        raise UsageError("watch follows the clock, so it does not go with --now")
    plan = make_plan(arguments)
    if arguments.listen:
        try:
            listen_address(arguments.listen)
        except ValueError as error:
            raise UsageError(f"--{error}") from None
    try:
        if arguments.install:
            return _install(arguments, plan)
        with closing(LocalBox(plan)) as box:
            monitor = box.monitor
            if arguments.uninstall:
                return asyncio.run(_uninstall(monitor))
            if arguments.test_alert:
                return asyncio.run(_test(monitor))
            _be_the_only_one(plan)
            heap.collect_seldom()
            with closing(Log(_STDOUT)) as log:
                return asyncio.run(_watch(box, arguments, log))
    except Unreadable as error:
        raise UsageError(str(error)) from None


async def _watch(box: LocalBox, arguments: argparse.Namespace, log: Log) -> int:
    monitor = box.monitor
    watcher = Watcher(monitor, log.say, WatchedBoxes(box, arguments) if arguments.host else None)
    heard: list[int] = []

    def stop(number: int) -> None:
        heard.append(number)
        watcher.stop()

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, stop, number)
    publisher = await _publish_metrics(monitor, arguments)
    log.say(f"Watching. {where_alerts_go(monitor.plan.scope.config)}")
    publishing = asyncio.create_task(_keep_publishing(publisher, watcher, monitor, arguments))
    try:
        await watcher.run()
    finally:
        publishing.cancel()
        await asyncio.wait([publishing])
        await watcher.leave(on_purpose=signal.SIGINT in heard)
    return 0


async def _keep_publishing(
    publisher: "Publisher | None", watcher: Watcher, monitor: Monitor, arguments: argparse.Namespace
) -> None:
    """Starts again whenever an edit of the config changes [watch]."""
    while True:
        settings = monitor.plan.scope.config.watch
        try:
            if publisher:
                publisher.report_to(watcher.note_outcome)
            while monitor.plan.scope.config.watch == settings:
                await asyncio.sleep(TICK_SECONDS)
        finally:
            if publisher:
                await publisher.stop()
        for label in (LISTENER, TEXTFILE):
            watcher.note_outcome(label, "")
        publisher = await _publish_metrics(monitor, arguments)


def _be_the_only_one(plan: Plan) -> None:
    """Two would send every alert twice."""
    if folder := runtime_dir(plan.scope.user):
        name = hashlib.sha256(os.fsencode(str(plan.history))).hexdigest()[:24]
        try:
            descriptor = open_private(folder / f"watch-{name}", os.O_RDWR, plan.scope.user)
        except OSError:  # a full disk is no reason not to watch
            return
        try:
            fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            raise UsageError(f"another `notgreen watch` is using {plan.history}") from None


async def _publish_metrics(monitor: Monitor, arguments: argparse.Namespace) -> "Publisher | None":
    scope = monitor.plan.scope
    settings = scope.config.watch
    listen = arguments.listen or settings.listen
    textfile = arguments.textfile or (settings.textfile and scope.configured(settings.textfile))
    if not (listen or textfile):
        return None
    from notgreen.watch.publishing import Publisher

    publisher = Publisher(monitor)
    await publisher.start(listen, Path(textfile).absolute() if textfile else None)
    return publisher


async def _test(monitor: Monitor) -> int:
    channels = monitor.plan.scope.config.alert
    if not channels:
        raise UsageError("the config has no [[alert]] to test")
    watcher = Watcher(monitor, print)
    message = compose("test", [], monitor.report.host, time.time())
    failures = [await watcher.send(channel, message) for channel in channels]
    for channel, failure in zip(channels, failures, strict=True):
        print(f"{channel.label}: {f'FAILED: {failure.error}' if failure else 'sent'}")
    return _NOT_DELIVERED if any(failures) else 0


def _install(arguments: argparse.Namespace, plan: Plan) -> int:
    user = plan.scope.user
    flags = ["--read-only"] * arguments.read_only
    flags += [word for host in hosts_of(arguments, plan) for word in ("--host", host.name)]
    for name in ("config", "history", "home", "textfile", "listen"):
        if value := getattr(arguments, name):
            flags += [f"--{name}", os.path.abspath(value) if isinstance(value, Path) else value]
    if on_mac():
        path = launch_agent.install(user, flags)
    else:
        path = unit.install(user_units_dir(user), user, flags)
    print(f"Installed and started {path}")
    if not plan.scope.config.alert:
        print("The config has no [[alert]], so it will keep history and tell nobody.")
    if on_mac():
        print("It runs only while you are logged in at the screen and the Mac is awake.")
    elif not unit.lingers(user):
        print(f"It stops when you log out, unless you run: loginctl enable-linger {user.name}")
    return 0


async def _uninstall(monitor: Monitor) -> int:
    user, store = monitor.plan.scope.user, monitor.history.store
    removed = (
        launch_agent.uninstall(user) if on_mac() else unit.uninstall(user_units_dir(user), user)
    )
    if store:
        with suppress(StoreError):
            await store.put("notes", NOTE, 0, None)
        await store.close()
    print("Stopped and removed the unit." if removed else "There was no unit to remove.")
    return 0
