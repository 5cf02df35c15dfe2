"""Takes the names of people, chats and boxes out of a text that is to be handed over."""

import re
from collections.abc import Iterator

from notgreen.model.findings import Report
from notgreen.ui.masking import MASK, for_the_wall, masked_key, without_chat_ids

_SAID = r"msg|text|body|content|preview|prompt|caption|reply_to_text"
_WHO = r"chat|user|sender|peer|from|to|target|thread"
_SHAPES = [
    (rf"\b((?:{_SAID})(?:=|\": ?)).*", rf"\1{MASK}"),
    (rf"\b((?:{_WHO})(?:_?id|_?name)?(?:=|\": ?))[^\s,)}}]+", rf"\1{MASK}"),
    (r"(?<![\w.])/(home|Users)/[^/\s]+", r"/\1/<user>"),
    (r"(?<![\w/])[@!#][\w.=-]+:[\w-]+(\.[\w-]+)+", MASK),  # a Matrix id
    (r"[\w.+-]+@[a-z][\w-]*(\.[a-z][\w-]*)*\.(?!service|timer|socket)[a-z]+\b", "<address>"),
    (r"(?<![\w@])@[a-z]\w{3,}\b(?!/)", f"@{MASK}"),
    (r"(?<![\w.,-])[+-]?\d{7,}(?![\w-]|[.,]\d)", MASK),  # a chat id or a phone number
    (r"(?<![\w.])(?!127\.|0\.0\.0\.0)\d{1,3}(\.\d{1,3}){3}(?![\w]|\.\d)", "<host>"),
    (r"//(?!localhost\b|127\.|\[::1\]|api\.|<)(?:[^/\s@]*@)?([\w.-]+|\[[\da-f:]+\])", "//<host>"),
]
_SHORTEST_NAME = 2
_LONGEST_PLAIN_NUMBER = 4
"""A chat id as short as this is masked in its session key alone, or times would go with it."""


def anonymous(text: str, report: Report) -> str:
    for home in sorted(report.homes, key=len, reverse=True):
        path = home.partition(":")[2] if not home.startswith("/") else home
        if len(path) > 1:
            text = re.sub(rf"{re.escape(path)}(?![\w-])", "~", text)
    text = without_chat_ids(text)
    for shape, mask in _SHAPES:
        text = re.sub(shape, mask, text, flags=re.IGNORECASE)
    # A box or an account is often named after its runtime, and that is no secret.
    public = {"root", "localhost", "notgreen", *(row.system for row in report.findings)}
    for name, mask in sorted(set(_names(report)), key=lambda pair: -len(pair[0])):
        if len(name) >= _SHORTEST_NAME and name.casefold() not in public:
            whole = rf"(?<![^\W_]|<){re.escape(name)}(?![^\W_])"
            text = re.sub(whole, mask.replace("\\", ""), text, flags=re.IGNORECASE)
    return text


def _names(report: Report) -> Iterator[tuple[str, str]]:
    for user in report.user.split(", "):
        yield user, "<user>"
    for host in report.host.split(", "):
        yield from ((name, "<host>") for name in (host, host.rpartition("@")[2].partition(".")[0]))
    for row in report.findings:
        if remote := re.match(r"(?:(\S+)@)?([\w.-]+):|//([\w.-]+)/", str(row.facts.get("device"))):
            yield from ((remote[1] or "", "<user>"), (remote[2] or remote[3], "<host>"))
        if for_the_wall(row).subject != row.subject:
            masked = masked_key(row.subject)
            yield row.subject.removeprefix("agent:"), masked.removeprefix("agent:")
            peers = set(row.subject.split(":")) - set(masked.split(":"))
            yield from (
                (peer, MASK)
                for peer in peers
                if len(peer) > _LONGEST_PLAIN_NUMBER or not peer.isdecimal()
            )
