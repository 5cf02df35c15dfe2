"""How a runtime reaches a model, and whether and how we may ask its server."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from notgreen.access import http
from notgreen.config.models import Model
from notgreen.readings.calls import call
from notgreen.readings.probes import Probe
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
    provider: str = ""
    endpoint: Endpoint | None = None
    window: int | None = None
    max_tokens: int | None = None
    tools: bool = True
    openai_style: bool = True
    embeds: bool = False
    ollama_options: tuple[tuple[str, int], ...] = ()
    """What the runtime has Ollama load it with, if it uses Ollama's own API."""
    in_reach: bool = True
    """False for an address that works only inside its container."""


def from_here(scope: Scope, route: Route) -> Route:
    """With the address at which this box reaches a container's server."""
    if not scope.enclosure or not route.endpoint:
        return route
    if url := scope.enclosure.reach(route.endpoint.url):
        return replace(route, endpoint=replace(route.endpoint, url=url))
    return replace(route, in_reach=False)


def out_of_reach(scope: Scope, route: Route, endpoint: Endpoint) -> str:
    """Why not even a deep check can ask it."""
    if not scope.live:
        return "--now reads only saved files"
    if scope.enclosure and not route.in_reach:
        return "its address is inside the container"
    is_apart = (scope.command_prefix or scope.gateway_url) and not scope.enclosure
    if is_apart and http.is_loopback(endpoint.address):
        return "its address is inside the container"
    if not route.openai_style and is_paid(scope, endpoint):
        return "notgreen does not speak this provider's API"
    return ""


def maybe_elsewhere(scope: Scope, endpoint: Endpoint) -> bool:
    """Whether the home has moved, and the address depends on where it is used from."""
    host = endpoint.host
    relative = (
        http.is_loopback(endpoint.address) or "." not in host or host.endswith(_CONTAINER_HOSTS)
    )
    has_moved = not scope.primary or scope.original_home not in (None, scope.home)
    return relative and has_moved and not (scope.enclosure or scope.owner)


def is_paid(scope: Scope, endpoint: Endpoint) -> bool:
    declared = (each.paid for each in _declared(scope, endpoint) if each.paid is not None)
    return next(declared, not is_own_server(endpoint.address))


def may_sleep(scope: Scope, endpoint: Endpoint) -> bool:
    return any(each.may_sleep for each in _declared(scope, endpoint))


def server_probes(
    scope: Scope, system: str, owner: str, endpoint: Endpoint, in_use: list[Route]
) -> Iterator[Probe]:
    candidates = [
        Candidate(r.key or r.subject, r.name, r.max_tokens, r.tools, r.ollama_options)
        for r in in_use
        if r.openai_style and not r.embeds  # Index tries embedding
    ]
    limits, paid = scope.config.models, is_paid(scope, endpoint)
    name, target = endpoint.address.partition("//")[2], (system, owner, endpoint)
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


def _declared(scope: Scope, endpoint: Endpoint) -> list[Model]:
    return [each for each in scope.config.model if Endpoint(each.url).address == endpoint.address]
