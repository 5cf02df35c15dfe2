"""Measures a text as the program that loads it does. The editor calls this on every key."""

from collections.abc import Callable

HERMES_DELIMITER = "\n§\n"
JS_SPACE = (
    "\t\n\v\f\r \xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000\ufeff"
)
"""What JavaScript's `trim` removes. Python's `strip` differs on the BOM and four controls."""


def measure(counting: str, text: str) -> int:
    """`counting` is the name that `Editor.counting` gives."""
    return _COUNTINGS[counting](text)


def utf16_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2


def utf8_length(text: str) -> int:
    return len(text.encode("utf-8", "surrogatepass"))


def line_count(text: str) -> int:
    return text.count("\n") + (bool(text) and not text.endswith("\n"))


def with_plain_newlines(text: str) -> str:
    """As Python reads a text file."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def hermes_entries(text: str) -> list[str]:
    """The entries of a Hermes memory file, repeated ones included."""
    pieces = with_plain_newlines(text).split(HERMES_DELIMITER)
    return [entry for piece in pieces if (entry := piece.strip())]


def hermes_store(text: str) -> str:
    """A memory file as Hermes would write it back."""
    return HERMES_DELIMITER.join(dict.fromkeys(hermes_entries(text)))


_COUNTINGS: dict[str, Callable[[str], int]] = {
    "chars": len,
    "lines": line_count,
    "openclaw": lambda text: utf16_length(text.rstrip(JS_SPACE)),
    "hermes-memory": lambda text: len(hermes_store(text)),
    "hermes-context": lambda text: len(with_plain_newlines(text).strip().removeprefix("\ufeff")),
    "claude-memory": lambda text: utf8_length(text.strip(JS_SPACE)),
    "claude-md": utf16_length,
}
