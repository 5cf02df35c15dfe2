"""Whether a memory plugin's start-up context crowds the prompt."""

from notgreen.model.evidence import Evidence
from notgreen.model.findings import Finding
from notgreen.readings.budgets import StartUpContext
from notgreen.rules.base import Moment
from notgreen.text.wording import local_time

_CHARS_PER_TOKEN = 4


def judge_start_up(context: StartUpContext, moment: Moment) -> Finding:
    whole = context.prompt_tokens
    tokens = min(context.chars // _CHARS_PER_TOKEN, whole)
    percent = 100 * tokens // whole
    share = f"about {percent}% of a session's first prompt: {tokens:,} of {whole:,} tokens"
    state, really = "ok", f"It takes {share}."
    if context.is_preview:
        state = "truncated"
        really = "It is too long for a hook, so the model gets only its start and a file's name."
    elif percent >= moment.config.budgets.start_up_percent:
        state, really = "over", f"It takes {share}. Every later prompt repeats it."
    remedy = (
        f"Put this in {context.settings_file}. Older memories can still be searched. "
        f"This row changes with the next session in {context.owner}."
    )
    return context.finding(
        state,
        says="loaded",
        really=really,
        facts={
            "injected": context.chars,
            "unit": "chars",
            "tokens_estimated": tokens,
            "prompt_tokens": whole,
            "percent": percent,
        },
        gauge=(tokens, whole),
        evidence=Evidence(
            says_from="its hook ran when the session started",
            really_from=f"{context.transcript}, from {local_time(context.at)}. The prompt's tokens "
            f"were measured. Here a token is taken as {_CHARS_PER_TOKEN} characters",
            remedy="" if state == "ok" else remedy,
            snippet="" if state == "ok" else context.smaller,
        ),
    )
