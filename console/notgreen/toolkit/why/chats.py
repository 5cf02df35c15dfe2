"""What `why` says of words that only a conversation holds."""

from collections.abc import Iterator
from typing import Literal

from notgreen.toolkit.why.text_search import Nearness, Verdict

Fate = Literal["present", "compacted", "ended"]
"""Of a message: whether its conversation's next turn still sends it to the model."""


def chat_verdict(session: str, fate: Fate, from_tool: bool, file: str, aside: str = "") -> Verdict:
    """`file` is where this runtime keeps what must last."""
    save = f"{aside} To keep it, save it to {file}.".strip()
    if from_tool:
        advice = f"It was only in a tool's output in {session}. That is cleared first when a chat "
        advice += "grows long."
        return Verdict(Nearness.PRUNED, f"{advice} Ask the agent to run the tool again.")
    if fate == "compacted":
        advice = f"It was said in {session}, but was left out when that chat was summarised."
        return Verdict(Nearness.COMPACTED_AWAY, f"{advice} {save}")
    if fate == "ended":
        advice = f"It was said in {session}, which has ended, and no file holds it."
        return Verdict(Nearness.ENDED_CHAT, f"{advice} {save}")
    advice = f"It was said in {session}, and is lost when that chat is compacted or reset."
    return Verdict(Nearness.ONLY_IN_CHAT, f"{advice} {save}", [f"only {session}"])


def strings_in(value: object) -> Iterator[str]:
    """Such as a tool call's arguments."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)
