"""Measures a text as the program that loads it does. The editor calls this on every key."""

from collections.abc import Callable

from notgreen.text.markdown import without_asides

ENTRY_DELIMITER = "\n§\n"
JS_SPACE = (
    "\t\n\v\f\r \xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000\ufeff"
)
"""What JavaScript's `trim` removes. Python's `strip` differs on the BOM and four controls."""
MARKDOWN = "utf16-markdown"


def measure(counting: str, text: str) -> int:
    """In characters, if a newer host names a way that is not known here."""
    return COUNTINGS.get(counting, len)(text)


def measure_lines(counting: str, text: str) -> int:
    """The lines that count against a limit on lines."""
    return line_count(markdown_body(text) if counting == MARKDOWN else text.rstrip())


def utf16_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2


def utf8_length(text: str) -> int:
    return len(text.encode("utf-8", "surrogatepass"))


def line_count(text: str) -> int:
    return text.count("\n") + (bool(text) and not text.endswith("\n"))


def with_plain_newlines(text: str) -> str:
    """As Python reads a text file."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def entries_in(text: str) -> list[str]:
    """The entries between lines that hold only §, repeated ones included."""
    pieces = with_plain_newlines(text).split(ENTRY_DELIMITER)
    return [entry for piece in pieces if (entry := piece.strip())]


def distinct_entries(text: str) -> str:
    """The same entries with no repeats, and no space around them."""
    return ENTRY_DELIMITER.join(dict.fromkeys(entries_in(text)))


def markdown_body(text: str) -> str:
    """Without front matter, block comments and the space around it."""
    body = without_asides(text)
    return (with_plain_newlines(body) if "<!--" in text else body).strip(JS_SPACE)


COUNTINGS: dict[str, Callable[[str], int]] = {
    "chars": len,
    "chars-trimmed": lambda text: len(with_plain_newlines(text).strip().removeprefix("\ufeff")),
    "lines": line_count,
    "distinct-entries": lambda text: len(distinct_entries(text)),
    "bytes-trimmed": lambda text: utf8_length(text.strip(JS_SPACE)),
    "utf16": utf16_length,
    "utf16-trimmed": lambda text: utf16_length(text.strip(JS_SPACE)),
    "utf16-end-trimmed": lambda text: utf16_length(text.rstrip(JS_SPACE)),
    MARKDOWN: lambda text: utf16_length(markdown_body(text)),
}
