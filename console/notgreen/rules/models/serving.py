"""What is the matter with one model, by its server's list and its trial."""

import shlex
from collections.abc import Iterator

from notgreen.readings.models import ConfiguredModel, Listing, Served, Trial
from notgreen.rules.base import Moment, Trouble
from notgreen.rules.models.names import file_name, find
from notgreen.rules.models.windows import served_window, small_window
from notgreen.text.wording import duration

LOADING = "loading"
_STATUS_WORDS = {
    "sleeping": "It is asleep until needed.",
    "unloaded": "It loads on first use.",
}
_NAMES_SHOWN = 3


class Serving:
    def __init__(
        self, model: ConfiguredModel, listing: Listing | None, trial: Trial | None, moment: Moment
    ) -> None:
        self.model, self.listing, self.trial, self._moment = model, listing, trial, moment
        self.served = find(model.name, listing) if listing else None
        self.loading = LOADING in (listing and listing.trouble, self.served and self.served.status)
        self.window = served_window(model, listing, trial)

    def troubles(self) -> Iterator[Trouble]:
        """The first is the listing's verdict, even if that is `ok`."""
        yield (listed := self._listed())
        yield from self._toolless()
        if self.trial and listed.state in ("ok", "small-window", "loading"):
            yield from _tried(self.trial)

    def _listed(self) -> Trouble:
        model, listing = self.model, self.listing
        if listing is None:
            if model.unasked:
                return Trouble("unprobed", f"Its server was not asked, because {model.unasked}.")
            return Trouble("unprobed", "Its server has not answered yet.")
        if self.loading:
            return self._loading()
        if model.unasked and "locked" in (listing.trouble, self.trial and self.trial.outcome):
            return Trouble("unprobed", "It was not tested, because the config lacks its API key.")
        if listing.trouble in ("silent", "broken"):
            return _down(model, listing)
        if self.served:
            return _present(model, listing, self.served, self.window)
        # Cloud lists leave aliases out. A server of one's own may just echo the name.
        if (listing.trouble or model.unasked) and self._answered_to_its_name():
            return Trouble("ok", "The server answers to this name, though it does not list it.")
        if _is_beyond_lists(model, listing):
            return Trouble("unprobed", "Its server answers, but does not list models of this kind.")
        if listing.trouble:
            remedy = "Check its address and key in the config."
            really = f"Its server's list of models cannot be read: {listing.detail}."
            return Trouble("unknown", really, remedy)
        return _absent(model, listing)

    def _answered_to_its_name(self) -> bool:
        return self.trial is not None and self.trial.outcome == "answered"

    def _loading(self) -> Trouble:
        moment = self._moment
        since = moment.now
        for at, value in reversed(moment.past.series(self.model.id, LOADING)):
            if not value:
                break
            since = at
        if moment.is_before(since + moment.config.models.loading_for):
            return Trouble("loading", "Its server is loading it.")
        remedy = "A damaged model file can leave a server loading for ever. Read the server's log."
        really = f"Its server is still loading it after {duration(moment.now - since)}."
        return Trouble("unreachable", really, remedy)

    def _toolless(self) -> Iterator[Trouble]:
        can = self.served.capabilities if self.served else []
        gets_tools = self.model.sent_tools or (self.trial and self.model.may_get_tools)
        if gets_tools and "completion" in can and "tools" not in can:
            yield Trouble(
                "tools-refused",
                "This model cannot use tools, so Ollama refuses every request that offers one.",
                "Choose a model that lists `tools` among its capabilities, or stop offering tools.",
                shlex.join(["ollama", "show", self.model.name]),
            )


def _is_beyond_lists(model: ConfiguredModel, listing: Listing) -> bool:
    """Many servers embed with a model that they do not list. Ollama's cloud models need no pull."""
    if listing.kind == "Ollama":
        return model.name.endswith((":cloud", "-cloud"))
    return model.embeds and listing.kind == "server"


def _down(model: ConfiguredModel, listing: Listing) -> Trouble:
    where = f"{listing.detail}. Its address is {listing.subject}."
    if listing.trouble == "broken":
        return Trouble("unreachable", f"Its server fails: {where}", "Read the server's log.")
    really = f"Its server does not answer: {where}"
    if model.maybe_elsewhere:
        remedy = "To watch it, add a [[model]] with an address that works from this box."
        return Trouble(
            "unprobed",
            f"Its server may be on another machine. {listing.subject} does not answer from here.",
            remedy,
        )
    if model.may_sleep:
        return Trouble("asleep", really, "It is marked may_sleep. Calls fail until it wakes.")
    return Trouble(
        "unreachable",
        really,
        "Start the server, or correct its address. If it is switched off at times, add this:",
        f'[[model]]\nurl = "{listing.subject}"\nname = "{model.name}"\nmay_sleep = true',
    )


def _absent(model: ConfiguredModel, listing: Listing) -> Trouble:
    if listing.kind == "llama.cpp":
        loaded = listing.models[0]
        return Trouble(
            "wrong-model",
            f"Another model answers in its place: {file_name(loaded.weights) or loaded.name}.",
            "llama.cpp ignores the name in a request and answers with what it has loaded. Load "
            f"the right file or correct the name in {model.origin}. If this is the right "
            "model, give it the name:",
            f"llama-server --alias {shlex.quote(model.name)} ...",
        )
    names = [each.name for each in listing.models]
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return Trouble(
        "wrong-model",
        f"The server does not have {model.name}. "
        f"It has {', '.join(names[:_NAMES_SHOWN]) or 'no model'}{more}.",
        f"Add the model to the server, or spell the name in {model.origin} as the server does.",
        shlex.join(["ollama", "pull", model.name]) if listing.kind == "Ollama" else "",
    )


def _present(
    model: ConfiguredModel, listing: Listing, served: Served, window: int | None
) -> Trouble:
    if served.status == "failed":
        remedy = "The router could not start it. Its log gives the cause."
        return Trouble("unreachable", "The server failed to load it.", remedy)
    if trouble := small_window(model, listing, served, window):
        return trouble
    weights = file_name(served.weights) or served.name
    server = "The server" if listing.kind == "server" else listing.kind
    name = "" if weights == model.name else f" as {weights}"
    sentences = (
        f"{server} has it{name}" + (f", with room for {window:,} tokens." if window else "."),
        _STATUS_WORDS.get(served.status),
        "Part of it runs on the CPU." if served.partly_on_cpu else "",
    )
    return Trouble("ok", " ".join(filter(None, sentences)))


def _tried(trial: Trial) -> Iterator[Trouble]:
    if trial.outcome == "locked":
        yield Trouble("unknown", "A test question needs an API key, and the config holds none.")
    elif trial.outcome in ("failed", "empty"):
        yield Trouble(
            "no-answer",
            f"A test question failed: {trial.detail or 'the answer was empty'}.",
            "The server lists the model, but cannot answer with it. Read the server's log.",
            quote=trial.quote,
        )
    elif trial.outcome == "ran-out":
        yield Trouble(
            "ran-out",
            f"It gave no answer, because it spent all {trial.max_tokens:,} tokens on reasoning.",
            "Allow it more tokens, or turn its thinking off.",
        )
    if trial.tools == "refused":
        remedy = "Start llama-server with --jinja, and a chat template that knows tools."
        yield Trouble(
            "tools-refused",
            "The server refuses any request with a tool.",
            remedy,
            "",
            trial.tools_error,
        )
    elif trial.tools == "dropped":
        remedy = (
            "Its chat template has no place for tools. Use --chat-template-file with one that has."
        )
        yield Trouble("tools-dropped", "The server never shows the model its tools.", remedy)
    elif trial.tools == "strict":
        yield Trouble(
            "strict-schemas",
            "The server refuses tools that have a pattern without ^ and $.",
            "Put ^ and $ around each `pattern` in your tools' schemas. One without them fails "
            "the whole request, and a fallback may not be tried.",
            quote=trial.tools_error,
        )
