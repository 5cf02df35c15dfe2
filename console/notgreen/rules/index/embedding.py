"""What a real call to an embedder showed."""

from collections.abc import Iterator

from notgreen.model.evidence import Evidence, Pairs
from notgreen.model.findings import Finding
from notgreen.readings.index import EmbeddingTrial
from notgreen.rules.base import Trouble


def trial_troubles(trial: EmbeddingTrial, remedy: str, snippet: str = "") -> Iterator[Trouble]:
    if trial.error:
        status = f" (HTTP {trial.status})" if trial.status else ""
        really = f"A test call to the embedding model failed{status}."
        yield Trouble("cannot-embed", really, remedy, snippet, trial.error)
    elif trial.dense_error:
        yield Trouble(
            "drops-chunks",
            "The embedding model refuses long text. It took one word, but not a link of "
            f"{trial.dense_chars:,} characters, which is the size of one chunk.",
            "Raise the embedding server's context and batch size, or choose a model that takes "
            "longer input. Links, JSON and keys need more tokens than prose of the same length.",
            quote=trial.dense_error,
        )


def trial_block(trial: EmbeddingTrial) -> Pairs:
    dense = (trial.dense_error or "embedded") if trial.dense_chars else "not tried"
    rows = [("asked", trial.asked), ("short text", trial.error or "embedded"), ("long text", dense)]
    return Pairs("A real embedding call", rows)


def judge_trial(trial: EmbeddingTrial) -> Finding:
    remedy = "Look for the cause in the log. Until this works, nothing is found by meaning."
    shown = next(trial_troubles(trial, remedy), Trouble("ok", "A test search by meaning worked."))
    return trial.finding(
        shown.state,
        says="enabled",
        really=shown.really,
        quote=shown.quote,
        fixes=["restart"] if trial.error else [],
        evidence=Evidence(
            really_from=trial.asked, blocks=[trial_block(trial)], remedy=shown.remedy
        ),
    )
