"""Restarts a container."""

import shlex

from notgreen.model.errors import Absent, Unreadable
from notgreen.model.fixes import Fix, FixFailed, Options, Preview, Result, Work
from notgreen.readings.scope import Scope
from notgreen.systems.containers.engine import Engine
from notgreen.systems.containers.formats import Inspected, inspect
from notgreen.toolkit.units.after_restart import watch

_RESTART_SECONDS = 300.0


class RestartContainer(Fix):
    def __init__(self, scope: Scope, engine: Engine, container_id: str, name: str) -> None:
        self.scope = scope
        self.engine = engine
        self.id = container_id
        self.command = shlex.join([engine.client, "restart", name])
        self.name = name

    def preview(self, options: Options) -> Preview:
        is_up = inspect(self.engine, self.id).phase == "up"
        return Preview(
            target=f"{self.name} ({self.engine.client} container)",
            steps=[f"{self.command}, through {self.engine.socket}", "Watch whether it stays up"],
            lock=f"container {self.id}",
            fingerprint=self.id,
            could_lose=["whatever it is in the middle of"] if is_up else [],
        )

    def run(self, options: Options, work: Work) -> Result:
        work.step(self.command)
        try:
            self.engine.ask(f"/containers/{self.id}/restart", "POST", _RESTART_SECONDS)
        except (Absent, Unreadable) as error:
            raise FixFailed(str(error)) from None
        first = inspect(self.engine, self.id)
        return watch(work, self.scope.config.units, lambda: self._end_of(first))

    def _end_of(self, first: Inspected) -> str | None:
        now = inspect(self.engine, self.id)
        if now.phase == "up":
            return None if now.started == first.started else "its engine has had to restart it"
        return "" if now.phase == "stopped" and not now.state.exit_code else now.exit or "stopped"
