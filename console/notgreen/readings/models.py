"""Models as they are configured, as their servers list them, and as they answer."""

import re
from typing import Literal

from msgspec import Struct

from notgreen.model.panes import Pane
from notgreen.readings.base import Reading, finding_id
from notgreen.readings.model_turns import Login, ModelTurn, Takeover

Kind = Literal["llama.cpp", "llama.cpp router", "Ollama", "LM Studio", "vLLM", "server"]
Status = Literal["loaded", "loading", "sleeping", "unloaded", "failed", "listed"]


def ollama_name(name: str) -> str:
    """The one spelling of all those that Ollama takes for a model."""
    short = re.sub(r"^(https?://)?(registry\.ollama\.ai/)?(library/)?", "", name.lower())
    return short if ":" in short.rpartition("/")[2] else f"{short}:latest"


def model_suspects(reading: Reading, *models: str) -> list[str]:
    """The ids of the Models rows that would explain why `reading`'s call to a model failed.

    A model is named as its row's subject. It belongs to one owner, or to the whole install.
    """
    return [
        finding_id("models", reading.system, reading.place, owner, model)
        for model in models
        if model
        for owner in dict.fromkeys((reading.owner, ""))
    ]


class Cooldown(Struct):
    """The runtime will not call the model for this user until then."""

    user: str
    until: float
    reason: str


class UnrescuedError(Struct):
    """A run that failed on this model and tried none of its fallbacks."""

    user: str
    at: float
    error: str


class ConfiguredModel(Reading, kw_only=True):
    """`subject` is the name in the config."""

    pane: Pane = "models"
    name: str
    """As requests name it."""
    origin: str
    server: str = ""
    """The `subject` of its `Listing`; empty where the config gives no address."""
    unasked: str = ""
    """Why no routine listing is coming, if so."""
    maybe_elsewhere: bool = False
    """The address may mean another machine to its agent, so silence here proves nothing."""
    may_sleep: bool = False
    window: int | None = None
    asks_window: int | None = None
    """The context size that its runtime has Ollama load it with."""
    sent_tools: bool = False
    """An agent is known to offer it tools."""
    may_get_tools: bool = False
    embeds: bool = False
    used_by: list[str] = []
    fallbacks: dict[str, list[str]] = {}
    """For each user whose primary this is, the ids of the rows that it falls back on."""
    cooldowns: list[Cooldown] = []
    unrescued: list[UnrescuedError] = []
    agents: list[str] = []
    primary_for: list[str] = []
    account: str = ""
    """The same for all the models behind one key or login."""
    own_server: bool = False
    turns: list[ModelTurn] = []
    """The latest, oldest first."""
    last_success: float | None = None
    takeovers: list[Takeover] = []
    login: Login | None = None
    """The one that lasts longest, for the agent that is worst off."""


class UnreadStore(Reading, kw_only=True):
    """A store that may name more models, and could not be read."""

    pane: Pane = "models"
    reason: str
    read_by: tuple[Pane, str] | None = None
    """The pane and the name of the sibling probe that reports this store's faults."""


class Served(Struct, kw_only=True):
    name: str
    aliases: list[str] = []
    weights: str = ""
    """The file or repository behind it, where the server tells."""
    window: int | None = None
    """The tokens that one request really gets, not the most that the model could take."""
    status: Status = "listed"
    partly_on_cpu: bool = False
    window_is_past: bool = False
    """It is not loaded now, and `window` is what it had the last time."""
    trained_window: int | None = None
    kept_loaded: bool = False
    capabilities: list[str] = []
    """Empty where the server does not tell."""
    variants: list[str] = []
    """The quantisations that are on disk, each as `name@quantisation`."""


class Listing(Reading, kw_only=True):
    """What a server offers. `subject` is its address. It makes no row of its own."""

    pane: Pane = "models"
    url: str
    """What was asked."""
    kind: Kind = "server"
    models: list[Served] = []
    trouble: Literal["", "silent", "broken", "loading", "locked", "unknown"] = ""
    """`locked` wants a key that we do not have; `unknown` is a reply in no known format."""
    detail: str = ""


class Trial(Reading, kw_only=True):
    """The deep check of one model. It has that model's id, and makes no row of its own."""

    pane: Pane = "models"
    outcome: Literal["answered", "ran-out", "empty", "failed", "locked"]
    seconds: float
    max_tokens: int
    answered_as: str = ""
    detail: str = ""
    quote: str = ""
    tools: Literal["", "accepted", "strict", "dropped", "refused"] = ""
    """`strict` takes a tool only if its patterns are anchored. Empty if none was tried."""
    tools_error: str = ""
    listing_after: Listing | None = None
    """From a server that tells a model's window only once it is loaded."""
