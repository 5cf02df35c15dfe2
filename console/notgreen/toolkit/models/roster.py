"""Gathers the models that a runtime names, with their turns and their logins."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from notgreen.access.remembered import digest
from notgreen.access.sqlite import Changed
from notgreen.model.errors import Absent, Unreadable
from notgreen.model.panes import Pane
from notgreen.readings.model_calls import ModelCall
from notgreen.readings.model_turns import EndingLogin, Login, ModelTurn
from notgreen.readings.models import ConfiguredModel, UnreadStore
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.toolkit.models import routes
from notgreen.toolkit.models.endpoints import Endpoint
from notgreen.toolkit.models.routes import Route
from notgreen.toolkit.models.turns import turns_in

_TURNS_KEPT = 50


class Roster:
    def __init__(self, scope: Scope, system: str, owner: str, origin: object) -> None:
        self._scope, self._system, self._owner, self._origin = scope, system, owner, str(origin)
        self._models: dict[str, tuple[Route, ConfiguredModel]] = {}
        self._unread: list[UnreadStore] = []
        self._logins: dict[str, EndingLogin] = {}

    def add(self, route: Route, user: str = "", agent: str = "") -> ConfiguredModel:
        """Without a `user` it is only declared, and raises no alarm."""
        key = route.key or route.subject
        if key not in self._models:
            route = routes.from_here(self._scope, route)
            self._models[key] = route, self._configured(route, key)
        model = self._models[key][1]
        if user and user not in model.used_by[-1:]:
            model.used_by.append(user)
        if agent:
            model.agents += [] if agent in model.agents else [agent]
            model.sent_tools |= route.tools
        return model

    def add_chain(
        self, user: str, primary: Route, fallbacks: list[Route], agent: str
    ) -> list[ConfiguredModel]:
        first = self.add(primary, user, agent)
        others = [self.add(r, f"fallback of {user}", agent) for r in fallbacks if r != primary]
        if others:
            first.fallbacks[user] = [other.id for other in others]
        return [first, *others]

    def models(self) -> list[tuple[Route, ConfiguredModel]]:
        return list(self._models.values())

    def add_calls(self, model: ConfiguredModel, calls: Sequence[ModelCall], agent: str) -> None:
        """`calls` are one agent's to this model, oldest first."""
        self.add_turns(model, turns_in(calls, agent))
        successes = [call.at for call in calls if call.outcome == "ok"]
        model.last_success = max([*successes, model.last_success or 0]) or None

    def add_turns(self, model: ConfiguredModel, turns: Iterable[ModelTurn]) -> None:
        model.turns = sorted([*model.turns, *turns], key=lambda turn: turn.at)[-_TURNS_KEPT:]

    def add_logins(self, agent: str, provider: str, logins: Sequence[Login]) -> None:
        """All that the agent has for one provider. Runtimes go on to the next when one is dead."""
        best = max(logins, key=lambda login: login.lasts_until)
        for route, model in self._models.values():
            uses = route.provider == provider and agent in model.agents and not route.embeds
            if uses and (not model.login or best.lasts_until < model.login.lasts_until):
                model.login = best
        for login in logins:
            if login.ends_at or login.refresh_failed:
                ending = EndingLogin(
                    system=self._system,
                    owner=self._owner,
                    subject=login.name,
                    key=f"login {login.name}",
                    login=login,
                    agents=[],
                    replaced=login is not best,
                )
                ending = self._logins.setdefault(login.id, ending)
                ending.agents += [] if agent in ending.agents else [agent]

    @contextmanager
    def consulting(self, what: str, read_by: tuple[Pane, str] | None = None) -> Iterator[None]:
        """For a store that may name more models."""
        try:
            yield
        except Absent:
            pass
        except Changed:
            raise
        except Unreadable as error:
            self._unread.append(
                UnreadStore(
                    system=self._system,
                    owner=self._owner,
                    subject=what,
                    reason=str(error),
                    read_by=read_by,
                )
            )

    def outcome(self) -> Outcome:
        servers: dict[str, tuple[Endpoint, list[Route]]] = {}
        for route, model in self._models.values():
            if route.endpoint and not routes.out_of_reach(self._scope, route, route.endpoint):
                in_use = servers.setdefault(model.server, (route.endpoint, []))[1]
                if model.used_by:
                    in_use.append(route)
        models = [model for _, model in self._models.values()]
        return Outcome(
            readings=[*models, *self._logins.values(), *self._unread],
            examined=len(self._models),
            probes=[
                probe
                for server in servers.values()
                for probe in routes.server_probes(self._scope, self._system, self._owner, *server)
            ],
        )

    def _configured(self, route: Route, key: str) -> ConfiguredModel:
        model = ConfiguredModel(
            system=self._system,
            owner=self._owner,
            place=self._scope.place,
            subject=route.subject,
            key=key,
            name=route.name,
            origin=self._origin,
            window=route.window,
            asks_window=dict(route.ollama_options).get("num_ctx"),
            may_get_tools=route.tools,
            embeds=route.embeds,
            unasked="the config gives no address",
            account=f"{self._origin} {route.provider}",
        )
        if endpoint := route.endpoint:
            scope = self._scope
            model.server, model.own_server = endpoint.address, not routes.is_paid(scope, endpoint)
            paid = "" if model.own_server else "it is a paid one. A deep check asks it"
            model.unasked = routes.out_of_reach(scope, route, endpoint) or paid
            model.maybe_elsewhere = routes.maybe_elsewhere(scope, endpoint)
            model.may_sleep = routes.may_sleep(scope, endpoint)
            model.account = digest(f"{endpoint.address} {endpoint.key or model.account}")
        return model
