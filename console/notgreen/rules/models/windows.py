"""Whether one request gets as many tokens as the agent counts on."""

from notgreen.readings.models import ConfiguredModel, Listing, Served, Trial
from notgreen.rules.base import Trouble
from notgreen.rules.models.names import find


def served_window(
    model: ConfiguredModel, listing: Listing | None, trial: Trial | None
) -> int | None:
    """None where the server does not tell."""
    served = find(model.name, listing) if listing else None
    if not listing or not served:
        return None
    window = (model.asks_window if listing.kind == "Ollama" else None) or served.window
    after = trial.listing_after if trial else None
    if after and (not window or served.window_is_past) and (loaded := find(model.name, after)):
        window = model.asks_window or loaded.window or window
    return window and min(window, served.trained_window or window)


def small_window(
    model: ConfiguredModel, listing: Listing, served: Served, window: int | None
) -> Trouble | None:
    most = window or served.trained_window
    if not model.window or not most or most >= model.window:
        return None
    is_past = served.window_is_past and not model.asks_window
    takes = "took" if is_past else "takes"
    really = f"The server {takes} only {most:,} tokens, and the agent counts on {model.window:,}."
    really += " That was when the model was last loaded." if is_past else ""
    if listing.kind != "Ollama":
        remedy = (
            f"Raise the server's context size, or lower the one in {model.origin}. Otherwise a "
            "long prompt is refused or cut before the agent compacts it. llama.cpp divides -c "
            "among its -np slots."
        )
        return Trouble("small-window", really, remedy)
    remedy, snippet = "Ollama cuts a longer prompt, and the agent is not told. ", ""
    if served.trained_window and served.trained_window < model.window:
        remedy += f"This model was trained for {served.trained_window:,} tokens, and can take "
        remedy += f"no more. Choose another model, or lower the size in {model.origin}."
    elif model.asks_window:
        remedy += f"The agent itself asks for this size. Raise num_ctx in {model.origin}."
    else:
        remedy += (
            "Its OpenAI-style API ignores the size that an agent asks for. Start Ollama with "
            f"OLLAMA_CONTEXT_LENGTH={model.window}, or put this line in the model's Modelfile:"
        )
        snippet = f"PARAMETER num_ctx {model.window}"
    return Trouble("small-window", really, remedy, snippet)
