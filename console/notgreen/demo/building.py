"""Builds the demo's home and the plan that reads it."""

import asyncio
import importlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from notgreen.accounts import calling_user
from notgreen.config.loading import parse_config
from notgreen.demo.stage import Stage
from notgreen.engine.history.store import Store
from notgreen.engine.plan import Plan
from notgreen.model.panes import Pane
from notgreen.model.scope import Scope

# The index is planted last, since it records the files that the others wrote.
_ORDER: tuple[Pane, ...] = (
    *("units", "jobs", "mounts", "budgets", "sessions", "models", "upkeep", "recall"),
    "index",
)


def build_demo(folder: Path, now: float) -> Plan:
    """The clock stands still at `now`, so nothing on the real box is asked or reached."""
    stage = Stage(folder / "home", now)
    for pane in _ORDER:
        importlib.import_module(f"notgreen.demo.{pane}").plant(stage)
    stage.write_settings()
    scope = Scope(
        home=stage.home,
        user=calling_user(),
        config=parse_config(stage.config),
        state_dir=folder / "state",
        config_dir=stage.home,
        now=now,
    )
    history = scope.state_dir / "history.sqlite"
    with ThreadPoolExecutor(1) as thread:  # the caller may be running an event loop of its own
        thread.submit(asyncio.run, _remember(Store(history, scope.user), stage)).result()
    return Plan(scope=scope, history=history, scripted=tuple(stage.scripted), demo=True)


async def _remember(store: Store, stage: Stage) -> None:
    try:
        await store.join_records(stage.past)
    finally:
        await store.close()
