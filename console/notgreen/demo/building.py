"""Builds the demo's home and the plan that reads it."""

import asyncio
import importlib
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from notgreen.config.loading import parse_config
from notgreen.demo import past, prompts, writes
from notgreen.demo.fixes import offers
from notgreen.demo.stage import HOME, Stage
from notgreen.engine.history.history import VISIT
from notgreen.engine.history.store import Store
from notgreen.engine.plan import Plan
from notgreen.model.panes import Pane
from notgreen.readings.scope import Account, Disguise, Scope

# The index is planted last, since it records the files that the others wrote.
_ORDER: tuple[Pane, ...] = (
    *("units", "jobs", "mounts", "budgets", "sessions", "models", "upkeep", "recall"),
    "chats",
    "spend",
    "setup",
    "index",
)


def build_demo(folder: Path, now: float, everything: bool = True) -> Plan:
    """The clock stands still at `now`, so nothing on the real box is asked or reached."""
    folder = folder.resolve()  # or a path that a reader resolves would escape its disguise
    stage = Stage(folder / "home", now, everything)
    for pane in _ORDER:
        importlib.import_module(f"notgreen.demo.{pane}").plant(stage)
    writes.plant(stage)
    prompts.plant(stage)
    past.plant(stage)
    stage.write_settings()
    state_dir = folder / "state"
    paths = {str(stage.home): HOME, str(state_dir): f"{HOME}/.local/state/notgreen"}
    scope = Scope(
        home=stage.home,
        user=Account("demo", os.geteuid(), os.getegid(), stage.home, scratch=state_dir),
        config=parse_config(stage.config),
        state_dir=state_dir,
        config_dir=stage.home,
        now=now,
        disguise=Disguise(host="lanbox", paths=paths, offers=offers, search=prompts.search),
    )
    history = scope.state_dir / "history.sqlite"
    with ThreadPoolExecutor(1) as thread:  # the caller may be running an event loop of its own
        thread.submit(asyncio.run, _remember(Store(history, scope.user), stage)).result()
    scripted, since = tuple(stage.scripted), now - past.WATCHED_FOR
    return Plan(scope=scope, history=history, scripted=scripted, demo=True, watched_since=since)


async def _remember(store: Store, stage: Stage) -> None:
    try:
        await store.join_records(stage.past)
        await store.put("notes", VISIT, stage.now, stage.now - past.LAST_VISIT_AGO)
    finally:
        await store.close()
