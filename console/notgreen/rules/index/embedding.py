"""What a real call to an embedder showed."""

from collections.abc import Iterator

from notgreen.model.evidence import Evidence, Pairs
from notgreen.model.findings import Finding
from notgreen.readings.index import EmbeddingTrial
from notgreen.rules.base import Trouble


def trial_troubles(trial: EmbeddingTrial, remedy: str, snippet: str = "") -> Iterator[Trouble]:
    if trial.error:
        status = f" (HTTP {trial.status})" if trial.status else ""
        yield Trouble("cannot-embed", f"embedding fails{status}", remedy, snippet, trial.error)
    elif trial.dense_error:
        yield Trouble(
            "drops-chunks",
            f"dense text is refused: {trial.dense_chars:,} characters, the size of one chunk",
            "Links, JSON and keys take more tokens per character than prose. Raise the "
            "embedder's context and batch size, or choose a model that takes longer input.",
            quote=trial.dense_error,
        )


def trial_block(trial: EmbeddingTrial) -> Pairs:
    dense = (trial.dense_error or "embedded") if trial.dense_chars else "not tried"
    rows = [("asked", trial.asked), ("short text", trial.error or "embedded"), ("dense", dense)]
    return Pairs("A real embedding call", rows)


def judge_trial(trial: EmbeddingTrial) -> Finding:
    remedy = "Nothing is indexed or found by meaning until this works. The log has the cause."
    shown = next(trial_troubles(trial, remedy), Trouble("ok", "a real query was embedded"))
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
