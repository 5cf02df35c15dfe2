"""An alert in words, for somebody who reads it on a phone."""

from notgreen.model.ids import CONNECTION
from notgreen.text.wording import count, local_time, one_line
from notgreen.watch.items import GONE, Item, Kind, joined

_LONGEST_SNIPPET = 200
_TOOK_DOWN = ("It also took down", "Meanwhile, nothing is known of")
_PHRASES = {
    "unknown": "cannot be checked",
    "ghost": "needs a file that is missing",
    "crash-loop": "keeps crashing",
    "failed": "has failed",
    "no-linger": "will stop at logout",
    "never-ran": "has never run",
    "skipping": "keeps being skipped",
    "hollow": "runs but does nothing",
    "undelivered": "did not reach anybody",
    "over": "is over its limit",
    "burnt": "is missing from the index",
    "gap": "is partly missing from the index",
    "backlog": "is behind with indexing",
    "write-only": "is never searched",
    "keyword-only": "is searched by keyword only",
    "cannot-embed": "cannot embed",
    "drops-chunks": "drops chunks",
    "wrong-model": "is not on its server",
    "no-answer": "gives no answer",
    "tools-refused": "refuses tools",
    "tools-dropped": "ignores tools",
    "small-window": "has too small a window",
    "no-fallback": "has no working fallback",
    "ran-out": "spent all its tokens on reasoning",
    "refused": "refuses every call",
    "erroring": "keeps failing",
    "login-expired": "has a login that expired",
    "login-expiring": "has a login that expires soon",
    "wrong-project": "recalls another project",
    "mismatch": "does not add up",
    "broken-trace": "does not add up",
    "contested": "is being polled by another process",
    "deaf": "hears nothing",
    "runaway": "spends far more than usual",
    "idle-burn": "spends while nobody is using it",
    "undeliverable": "is not getting through",
    "unanswered": "got no answer",
    "drifted": "can no longer be changed by its agent",
    "dropped": "never reaches the model",
    "mismatched": "was indexed with another model",
    "buried": "finds its answer too far down",
    "not-capturing": "writes no memories",
    "not-applied": "has changes that are not in effect",
    "watch-stopped": "has stopped",
    "narrow-scope": "works in too few repositories",
    "unrouted": "hardly uses the cheap model",
}
"""For the states that do not read well after "is"."""


def headline(kind: Kind, items: list[Item]) -> str:
    if kind == "test":
        return "a test from notgreen"
    first, alarms = items[0], count(len(items), "alarm")
    name = one_line(first.name or first.subject, 80)
    if kind == "recovery":
        if len(items) == 1:
            return f"{name} {_ending(first)}"
        return f"{alarms} {'recovered' if all(item.recovered for item in items) else 'ended'}"
    what = f"{name} {_phrase(first)}" if len(items) == 1 else alarms
    if silent := list(dict.fromkeys(agent for item in items for agent in item.not_answering)):
        what = f"{_are(silent)} not answering: {what}"
    label = first.verdict.upper()
    return f"{label}, still: {what}" if kind == "reminder" else f"{label} {what}"


def in_full(kind: Kind, item: Item) -> str:
    if kind == "recovery":
        lines = [
            f"{_name(item)} {_ending(item)}. {_sentence(item.really)}",
            item.not_answering and f"{_are(item.not_answering)} still not answering.",
            item.took_down and f"Not yet seen to work again: {item.took_down}.",
        ]
    else:
        snippet = item.snippet if len(item.snippet) <= _LONGEST_SNIPPET else ""
        lines = [
            f"{in_brief(kind, item)} {_sentence(item.really)}",
            item.error and f"The error: {item.error}",
            item.not_answering and f"{_are(item.not_answering)} not answering because of this.",
            item.partly_answering
            and f"{_are(item.partly_answering)} answering only some chats because of this.",
            item.took_down and f"{_TOOK_DOWN[item.verdict == 'unknown']} {item.took_down}.",
            f"First seen at {local_time(item.since.timestamp())}." if item.since else "",
            item.remedy and f"What to do: {one_line(item.remedy, 500)}",
            snippet,
        ]
    return "\n".join(line for line in lines if isinstance(line, str) and line)


def in_brief(kind: Kind, item: Item) -> str:
    if kind == "recovery":
        return f"{_name(item)} {_ending(item)}."
    return f"{item.verdict.upper()} {_name(item)} {_phrase(item)}."


def _name(item: Item) -> str:
    return one_line(item.name or item.subject, 160)


def _phrase(item: Item) -> str:
    if item.id == f"{item.host}:{CONNECTION}":
        return "is lost"
    return _PHRASES.get(item.state) or f"is {item.state.replace('-', ' ')}"


def _ending(item: Item) -> str:
    if item.recovered:
        return "recovered"
    if item.state in ("stopped", "disabled", "off"):
        return f"is now {item.state}"
    return "is gone" if item.state == GONE else "is no longer an alarm"


def _are(agents: list[str]) -> str:
    return f"{joined(agents)} {'is' if len(agents) == 1 else 'are'}"


def _sentence(text: str) -> str:
    text = one_line(text)
    if not text or text.endswith((".", "…", "!", "?")):
        return text
    # A name such as llama.cpp or qwen3-32b keeps its spelling.
    is_word = text.partition(" ")[0].rstrip(":,;").isalpha()
    return f"{text[0].upper() if is_word else text[0]}{text[1:]}."
