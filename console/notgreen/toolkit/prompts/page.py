"""Sets the parts of a prompt beside the tokens that the model's server counted."""

from collections.abc import Sequence

from msgspec import Struct

from notgreen.model.pages import Page, Part, walk
from notgreen.model.panes import ALARMS
from notgreen.text.amounts import amount
from notgreen.text.counting import utf8_length
from notgreen.text.wording import local_time, one_line

_BYTES_PER_TOKEN = 4
_USUAL_ERROR = 0.25
"""The share by which the estimate can be off, for prose and code, with nothing missing."""
_ESTIMATE = "The parts come to about {:,} tokens, at four bytes a token."
_UNRECORDED = (
    "The rest is the error of that estimate, and whatever has no size here: images, the model's "
    "own thinking, or text that is added without a record."
)


class Prompt(Struct, kw_only=True):
    session: str
    source: str
    parts: list[Part]
    at: float | None = None
    model: str = ""
    tokens: int | None = None
    """As the model's server counted them."""
    notes: list[str] = []


def prompt_page(prompt: Prompt) -> Page:
    parts = [part for part in prompt.parts if part.size or part.status]
    to = f" to {one_line(prompt.model, 60)}" if prompt.model else ""
    when = f" at {local_time(prompt.at)}" if prompt.at else ""
    sent = f"Sent{to}{when}. " if to or when else ""
    if prompt.tokens:
        rest = _unaccounted(parts, prompt.tokens)
        measured = f"{sent}The server counted {amount(prompt.tokens, 'tokens')}."
    else:
        rest = []
        measured = f"{sent}No count of its tokens is recorded to check these parts against."
    troubles = [f"{part.name} ({part.status})" for part in parts if part.verdict in ALARMS]
    lost = [f"The model did not get all of: {one_line(', '.join(troubles))}."] if troubles else []
    notes = [*lost, measured, *prompt.notes]
    if not all(path[-1].recorded for path in walk(parts + rest)):
        notes.append("Marked parts were worked out by notgreen. The others are on record.")
    title = f"What the model got in {prompt.session}"
    return Page(title=title, notes=notes, source=prompt.source, parts=parts + rest)


def _unaccounted(parts: Sequence[Part], measured: int) -> list[Part]:
    estimate = round(sum(map(_bytes_in, parts)) / _BYTES_PER_TOKEN)
    rest, known = measured - estimate, _ESTIMATE.format(estimate)
    part = Part(name="Not accounted for", unit="tokens", size=max(rest, 0), recorded=False)
    if rest > 0:
        part.status, part.note = f"{rest / measured:.0%}", f"{known} {_UNRECORDED}"
        if sizeless := [each.name for each in parts if each.size is None]:
            part.note = f"It includes what is not recorded: {', '.join(sizeless)}. {part.note}"
        elif rest > _USUAL_ERROR * measured:
            part.verdict = "warn"
    elif measured < estimate / 2:
        part.name, part.size = "Sent, but not counted", -rest
        part.status, part.verdict = f"{-rest / estimate:.0%}", "warn"
        part.note = (
            f"{known} The server counted under half of that. It may have cut the prompt to fit its "
            "window, or left what it had cached out of the count."
        )
    else:
        part.note = f"{known} That covers all that the server counted."
    return [part]


def _bytes_in(part: Part) -> int:
    """A letter that takes more bytes also takes more tokens."""
    if not part.size:
        return 0
    texts = (path[-1].text for path in walk([part]))
    text = "".join(texts)
    return round(part.size * utf8_length(text) / len(text)) if text else part.size
