"""What a search found, as a page."""

from notgreen.model.pages import Page, Part
from notgreen.text.wording import count, one_line, sentence
from notgreen.toolkit.recall.searching import Found

TIMEOUT = 80.0
"""Just inside the time that the engine gives a search."""


def hits_page(question: str, found: Found, note: str = "") -> Page:
    hits = [
        Part(
            name=f"{rank}. {hit.place}",
            status="" if hit.score is None else f"score {hit.score:.3f}",
            text=hit.text,
        )
        for rank, hit in enumerate(found.hits, 1)
    ]
    if not found.failure:
        outcome = f"It found {count(len(hits), 'hit')}." if hits else "It found nothing."
    elif hits:
        outcome = f"It found {count(len(hits), 'hit')}, and warned: {sentence(found.failure)}"
    else:
        outcome = f"The search failed: {sentence(found.failure)}"
    return Page(
        title=f"What the search finds for: {one_line(question, 80)}",
        notes=[outcome, *[note] * bool(note and hits)],
        source=found.command,
        parts=hits,
    )
