"""Gathers the models that a runtime names, and plans how their servers are asked."""

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct

from notgreen.access import http
from notgreen.access.sqlite import Changed
from notgreen.model.errors import Absent, Unreadable
from notgreen.model.panes import Pane
from notgreen.readings.calls import call
from notgreen.readings.models import ConfiguredModel, UnreadStore
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope
from notgreen.toolkit.models.endpoints import Endpoint
from notgreen.toolkit.models.servers import MOST_REQUESTS, read_listing
from notgreen.toolkit.models.trials import REQUESTS_PER_MODEL, Candidate, try_models
from notgreen.toolkit.sessions.conversations import is_own_server

_CONTAINER_HOSTS = (".docker.internal", ".containers.internal")
_SLACK = 2.0


class Route(Struct, kw_only=True, frozen=True):
    """How a runtime reaches a model."""

    subject: str
    name: str
    key: str = ""
    """Stands for the subject in the id, where one name is on several servers."""
    endpoint: Endpoint | None = None
    window: int | None = None
    max_tokens: int | None = None
    tools: bool = True
    openai_style: bool = True
    embeds: bool = False
    ollama_options: tuple[tuple[str, int], ...] = ()
    """What the runtime has Ollama load it with, if it uses Ollama's own API."""


class Roster:
    def __init__(self, scope: Scope, system: str, owner: str, origin: object) -> None:
        self._scope, self._system, self._owner, self._origin = scope, system, owner, str(origin)
        self._models: dict[str, tuple[Route, ConfiguredModel]] = {}
        self._unread: list[UnreadStore] = []

    def add(self, route: Route, user: str = "") -> ConfiguredModel:
        """Without a `user` it is only declared, and raises no alarm."""
        key = route.key or route.subject
        if key not in self._models:
            self._models[key] = route, self._configured(route, key)
        model = self._models[key][1]
        if user and user not in model.used_by[-1:]:
            model.used_by.append(user)
        return model

    def add_chain(self, user: str, primary: Route, fallbacks: list[Route]) -> list[ConfiguredModel]:
        first = self.add(primary, user)
        others = [self.add(route, f"fallback of {user}") for route in fallbacks if route != primary]
        for model in (first, *others):
            model.sent_tools = self._models[model.key][0].tools
        if others:
            first.fallbacks[user] = [other.id for other in others]
        return [first, *others]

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
            if route.endpoint and not self._out_of_reach(route, route.endpoint):
                in_use = servers.setdefault(model.server, (route.endpoint, []))[1]
                if model.used_by:
                    in_use.append(route)
        return Outcome(
            readings=[*(model for _, model in self._models.values()), *self._unread],
            examined=len(self._models),
            probes=[probe for server in servers.values() for probe in self._probes(*server)],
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
            unasked="not asked: the config gives no address",
        )
        if endpoint := route.endpoint:
            paid = "paid, so only a deep probe asks it" if self._is_paid(endpoint) else ""
            model.server = endpoint.address
            model.unasked = self._out_of_reach(route, endpoint) or paid
            model.maybe_elsewhere = self._has_moved() and _is_relative(endpoint)
            model.may_sleep = any(
                each.may_sleep and Endpoint(each.url).address == endpoint.address
                for each in self._scope.config.model
            )
        return model

    def _out_of_reach(self, route: Route, endpoint: Endpoint) -> str:
        scope = self._scope
        if not scope.live:
            return "not asked: these are saved files"
        if (scope.command_prefix or scope.gateway_url) and http.is_loopback(endpoint.address):
            return "not asked: its address is inside the container"
        if not route.openai_style and self._is_paid(endpoint):
            return "not asked: a cloud API of another style"
        return ""

    def _has_moved(self) -> bool:
        scope = self._scope
        return not scope.primary or scope.original_home not in (None, scope.home)

    def _is_paid(self, endpoint: Endpoint) -> bool:
        for each in self._scope.config.model:
            if each.paid is not None and Endpoint(each.url).address == endpoint.address:
                return each.paid
        return not is_own_server(endpoint.address)

    def _probes(self, endpoint: Endpoint, in_use: list[Route]) -> Iterator[Probe]:
        candidates = [
            Candidate(r.key or r.subject, r.name, r.max_tokens, r.tools, r.ollama_options)
            for r in in_use
            if r.openai_style and not r.embeds  # Index tries embedding
        ]
        limits, paid = self._scope.config.models, self._is_paid(endpoint)
        name, target = endpoint.address.partition("//")[2], (self._system, self._owner, endpoint)
        listing_takes = (MOST_REQUESTS + len(in_use)) * limits.timeout + _SLACK
        trial_takes = REQUESTS_PER_MODEL * limits.trial_timeout + listing_takes
        if candidates or not paid:
            yield Probe(
                name=f"list-{name}",
                panes=("models",),
                read=call(read_listing, *target, [route.name for route in in_use]),
                depth="deep" if paid else "routine",
                deadline=listing_takes,
            )
        if candidates:
            yield Probe(
                name=f"try-{name}",
                panes=("models",),
                read=call(try_models, *target, candidates),
                depth="deep",
                deadline=listing_takes + len(candidates) * trial_takes,
            )


def _is_relative(endpoint: Endpoint) -> bool:
    """Whether the address depends on where it is used from."""
    host = endpoint.host
    return http.is_loopback(endpoint.address) or "." not in host or host.endswith(_CONTAINER_HOSTS)
