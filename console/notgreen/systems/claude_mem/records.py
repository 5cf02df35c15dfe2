"""The text in claude-mem's three kinds of record."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from msgspec import Struct

from notgreen.systems.claude_mem.index.rows import OBSERVATIONS, PROMPTS, SUMMARIES, Table


class Kind(Struct):
    noun: str
    table: Table
    columns: tuple[str, ...]

    def text_of(self, row: Mapping[str, Any]) -> str:
        texts = {name: str(row.get(name) or "") for name in self.columns}
        with suppress(KeyError, ValueError, TypeError, RecursionError):
            texts["facts"] = "\n".join(json.loads(texts["facts"]))
        return "\n".join(texts.values())


KINDS = (
    Kind("observation", OBSERVATIONS, ("title", "subtitle", *OBSERVATIONS.texts, "facts")),
    Kind("summary", SUMMARIES, SUMMARIES.texts),
    Kind("prompt", PROMPTS, ("prompt_text",)),
)
