"""Opens the console or the kiosk on a box."""

import asyncio
import importlib
import os
import sys
from typing import TYPE_CHECKING

from notgreen.cli import heap
from notgreen.cli.parser import UsageError
from notgreen.cli.shutdown import leave_on_hang_up
from notgreen.config import Config
from notgreen.engine.plan import Plan
from notgreen.model.box import Box
from notgreen.ui.feed import Feed

if TYPE_CHECKING:
    from notgreen.ui.base_app import BaseApp, Mode

_APPS = {"console": "ConsoleApp", "kiosk": "KioskApp"}
_CONFIG_SECONDS = 1.0


def require_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stderr.isatty()) or os.environ.get("TERM") == "dumb":
        raise UsageError(
            "this needs a terminal. Over SSH, use `ssh -t`; in a script, `notgreen check`"
        )


def show(face: str, box: Box, config: Config, mode: "Mode", plan: Plan | None = None) -> str | None:
    """Returns the action that closed it. With a `plan`, it follows that plan's config."""
    heap.pause_collecting()
    return asyncio.run(_show(face, box, config, mode, plan))


async def _follow_config(app: "BaseApp", plan: Plan | None, known: Config) -> None:
    while plan:
        await asyncio.sleep(_CONFIG_SECONDS)
        edited = plan.scope.config
        if edited is not known and app.screen_stack and app.take_config(edited):
            known = edited


async def _show(face: str, box: Box, config: Config, mode: "Mode", plan: Plan | None) -> str | None:
    for name in ("COLUMNS", "LINES"):  # if exported, they would outvote every resize
        os.environ.pop(name, None)
    # The first rows, and every key, wait for the next frame. An idle screen draws none.
    os.environ.setdefault("TEXTUAL_FPS", "240")
    feed = Feed(box, config)
    # Importing Textual takes as long as the first reads, so they go on meanwhile.
    module = await asyncio.to_thread(importlib.import_module, f"notgreen.ui.{face}")
    app: BaseApp = getattr(module, _APPS[face])(feed, config, mode)
    tasks = [
        asyncio.create_task(heap.tend()),
        asyncio.create_task(_follow_config(app, plan, config)),
        leave_on_hang_up(app.exit),
    ]
    try:
        closed_by = await app.run_async(mouse=config.console.mouse and face == "console")
    finally:
        for task in tasks:
            task.cancel()
        await feed.stop()
    if app.return_code:
        raise SystemExit(3)  # Textual has printed why
    return closed_by
