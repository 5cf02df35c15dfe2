"""Whether a server has the model that a request names. Each server matches names its own way."""

import re
from fnmatch import fnmatchcase

from notgreen.readings.models import Listing, Served, ollama_name

_NO_NAME = ("default", "auto", "any", "model", "local", "local-model")
_PACKAGING = re.compile(r"\.gguf$|-\d{5}-of-\d{5}|[-_.](gguf|mlx|instruct|chat|it)(?![a-z0-9])")
_QUANT = re.compile(r"[-_.:@](?:ud-|i1-)?(i?q\d(?:_[a-z0-9]+)*|b?f(?:16|32)|fp\d+|mxfp4\w*|\dbit)$")


def find(name: str, listing: Listing) -> Served | None:
    models = listing.models
    exact = next((each for each in models if name in (each.name, *each.aliases)), None)
    if exact or listing.kind in ("llama.cpp router", "vLLM"):
        return exact
    if listing.kind == "Ollama":
        return next((e for e in models if ollama_name(e.name) == ollama_name(name)), None)
    if len(models) == 1 and name.lower() in _NO_NAME:
        return models[0]
    return next((each for each in models if _stands_for(name, each)), None)


def file_name(path: str) -> str:
    return re.split(r"[/\\]", path)[-1]


def _same_weights(one: str, other: str) -> bool:
    """Letter case, folders and packaging aside. A name that gives no quantisation takes any."""
    (stem, quant), (other_stem, other_quant) = _parts(one), _parts(other)
    return (
        bool(stem) and stem == other_stem and (quant == other_quant or not quant or not other_quant)
    )


def _stands_for(name: str, served: Served) -> bool:
    if "@" in name and served.variants:
        return any(_same_weights(name, each) for each in served.variants)
    unprefixed = file_name(served.weights or served.name).partition("_")[2]  # Publisher_Model.gguf
    known = (served.name, *served.aliases, served.weights, unprefixed)
    wildcard = "*" in served.name and fnmatchcase(name, served.name)  # as a proxy lists them
    return wildcard or any(_same_weights(name, each) for each in known)


def _parts(name: str) -> tuple[str, str]:
    plain = _PACKAGING.sub("", file_name(name).lower().removesuffix(":latest"))
    quant = _QUANT.search(plain)
    stem = plain[: quant.start()] if quant else plain
    return re.sub(r"[-_: ]+", "-", stem), quant[1] if quant else ""
