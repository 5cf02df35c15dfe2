"""Puts together each model's users, its turns and its logins."""

from collections import Counter
from contextlib import suppress

from msgspec.structs import replace

from notgreen.access import tracking
from notgreen.model.errors import Unreadable
from notgreen.readings.model_calls import ModelCall
from notgreen.readings.models import ConfiguredModel
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.systems.hermes.calls import model_calls
from notgreen.systems.hermes.install import SYSTEM, Install
from notgreen.systems.hermes.jobs.store import stored_jobs
from notgreen.systems.hermes.log import log_file
from notgreen.systems.hermes.models.logins import logins_by_provider
from notgreen.systems.hermes.models.routes import Routes
from notgreen.systems.hermes.models.side_failures import side_failures
from notgreen.systems.hermes.sessions.reading import live_overrides
from notgreen.text.wording import count
from notgreen.toolkit.models.roster import Roster
from notgreen.toolkit.models.turns import takeover


def read_models(scope: Scope, install: Install) -> Outcome:
    return _Census(scope, install).take()


class _Census:
    def __init__(self, scope: Scope, install: Install) -> None:
        self._scope, self._install, self._agent = scope, install, install.profile
        self._roster = Roster(scope, SYSTEM, install.profile, install.home / "config.yaml")
        self._routes = Routes(scope, install)
        self._chain: list[ConfiguredModel] = []
        self._side_models: dict[str, ConfiguredModel] = {}
        self._jobs_with_a_model: set[str] = set()
        self._pinned: set[str] = set()

    def take(self) -> Outcome:
        roster, agent = self._roster, self._agent
        if self._install.model:
            primary = self._routes.to(self._install.model, {})
            self._chain = roster.add_chain(agent, primary, list(self._routes.fallbacks()), agent)
            self._chain[0].primary_for.append(agent)
        for task, route in self._routes.side_tasks():
            user = "sub-agents" if task == "delegation" else task.replace("_", " ")
            self._side_models[task] = roster.add(route, f"{user} of {agent}", agent)
        with roster.consulting("models of jobs", ("jobs", "jobs")):
            self._add_jobs()
        with roster.consulting("models of pins", ("sessions", "sessions")):
            self._add_pins()
        with roster.consulting("turns", ("sessions", "sessions")):
            self._add_turns()
        with suppress(Unreadable):  # the turns are read from the same log
            self._add_side_failures()
        with roster.consulting("logins"):
            for provider, logins in logins_by_provider(self._install).items():
                roster.add_logins(agent, provider, logins)
        return roster.outcome()

    def _add_jobs(self) -> None:
        for job in stored_jobs(self._install):
            name = job.model or self._install.model
            if name and (job.model or job.base_url):
                self._jobs_with_a_model.add(job.id)
                if job.active and not job.no_agent:
                    route = self._routes.to(
                        name, {"provider": job.provider, "base_url": job.base_url}
                    )
                    self._roster.add(route, f"job {job.name or job.id}", self._agent)

    def _add_pins(self) -> None:
        overrides = live_overrides(self._install)
        self._pinned = set(overrides)
        pins = Counter(
            self._routes.to(pin.model, {"provider": pin.provider, "base_url": pin.base_url})
            for pin in overrides.values()
            if pin.model
        )
        for route, number in pins.items():
            self._roster.add(route, count(number, "pinned session"), self._agent)

    def _add_turns(self) -> None:
        tracking.watch(log_file(self._install, "errors"))  # a failed turn changes nothing else
        found = model_calls(self._scope, self._install)
        by_row: dict[str, list[ModelCall]] = {}
        rows: dict[tuple[str, str], ConfiguredModel | None] = {}
        for call in found.calls:
            if (named := (call.model, call.provider)) not in rows:
                rows[named] = self._row_of(*named)
            # A short title that worked does not show that the conversation would.
            if (row := rows[named]) and not (call.task and row.primary_for):
                by_row.setdefault(row.key, []).append(replace(call, model=row.key))
        for _, row in self._roster.models():
            self._roster.add_calls(row, by_row.get(row.key, []), self._agent)
        self._add_takeover(sorted((c for cs in by_row.values() for c in cs), key=lambda c: c.at))
        if found.troubles:
            raise Unreadable(found.troubles[0])

    def _row_of(self, name: str, provider: str) -> ConfiguredModel | None:
        """Hermes spells a name as its provider wants it. One name may be at several providers."""
        alike = [(r, m) for r, m in self._roster.models() if _plain(r.name) == _plain(name)]
        alike.sort(key=lambda pair: (pair[0].provider != provider, pair[0].name != name))
        return alike[0][1] if alike else None

    def _add_takeover(self, calls: list[ModelCall]) -> None:
        own = [
            call
            for call in calls
            if call.kind != "other" and not call.task
            if call.session not in self._pinned and call.job not in self._jobs_with_a_model
        ]
        if chain := [each.key for each in self._chain]:
            found = takeover(self._scope, self._agent, chain, str(self._install.home), own)
            self._chain[0].takeovers += filter(None, [found])

    def _add_side_failures(self) -> None:
        if not self._side_models:
            return
        for task, name, turn in side_failures(self._scope, self._install):
            row = self._side_models.get(task)
            if row and name in ("", row.name) and not row.primary_for:
                self._roster.add_turns(row, [turn])


def _plain(name: str) -> str:
    return name.rpartition("/")[2].lower().replace(".", "-")
