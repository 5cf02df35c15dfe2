"""What an instruction file says of its own loading: its `@` imports, and a rule's `paths`."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from notgreen.access.shapes import dig
from notgreen.text.markdown import FRONT_MATTER, parser, without_asides

_MENTION = re.compile(r"(?<!\S)@([A-Za-z0-9_~./-][^\s\\#]*)")
_SPACE = "\ue000"
"""Stands for an escaped space, at which the parser would split a name."""
_CLOSING = ".,;:!?)]"
_SEEN_TO_LOAD = """adoc asciidoc astro bash bat c cc cfg cjs clj cmake conf config cpp cs css csv
    cts dart diff env erl ex exs fish go gql gradle graphql h hpp hs htm html ini java js json jsx
    kt kts less lock log lua make md mjs mts org patch php pl properties proto ps1 py pyi r rb rs
    rst sass scala scss sh sql svelte swift tex text toml ts tsx txt vue xml yaml yml zsh"""
"""Found by trying. A session's record corrects us for an ending that was not tried."""


def has_text_ending(path: Path) -> bool:
    return not path.suffix or path.suffix[1:].lower() in _SEEN_TO_LOAD.split()


@lru_cache(64)
def imports_in(text: str) -> list[tuple[str, str]]:
    """Each name as it stands, and without the punctuation that may end its sentence."""
    if "@" not in text:
        return []
    text = without_asides(text).replace("\\ ", _SPACE)
    names = (name for prose in _prose(text) for name in _MENTION.findall(prose))
    spaced = (name.replace(_SPACE, " ") for name in dict.fromkeys(names))
    return [(name, name.rstrip(_CLOSING)) for name in spaced]


def _prose(text: str) -> Iterator[str]:
    """No code, HTML or image, except in a list item, all of whose text Claude Code searches."""
    parents: list[str] = []
    for token in parser(inline=False).parse(text):
        if token.nesting:
            parents[token.level :] = [token.type] * (token.nesting > 0)
        elif token.type == "inline" and "@" in token.content:
            if parents[-2:] == ["list_item_open", "paragraph_open"]:
                yield token.content
            for line in parser(inline=True).parseInline(token.content):
                yield from (child.content for child in line.children or () if child.type == "text")


def is_for_some_paths(text: str) -> bool:
    """Such a rule waits until Claude reads a file that it names."""
    front = FRONT_MATTER.match(text)
    if not front or "paths" not in front[1]:
        return False
    import yaml

    try:
        paths = dig(yaml.safe_load(front[1]), "paths")
    except (yaml.YAMLError, ValueError, RecursionError):  # Claude Code takes `paths: **/*.ts`
        return bool(re.search(r"^paths:(?![ \t]*\*\*\s*$)", front[1], re.MULTILINE))
    return any(each not in (None, "", "**") for each in (paths if type(paths) is list else [paths]))
