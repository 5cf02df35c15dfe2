"""Rewrites the list of keys in docs/config.md from where they are declared."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from notgreen.config.keys import ACTIONS
from notgreen.config.measuring import Measurement
from notgreen.config.reference import Key, keys_of, tables

PAGE = Path(__file__).resolve().parents[1] / "docs/config.md"
MARK = "<!-- The rest is written by scripts/config_reference.py. -->\n"


def page() -> str:
    return PAGE.read_text().partition(MARK)[0] + MARK + "\n".join(_lines()) + "\n"


def _lines() -> Iterator[str]:
    for table in tables():
        title = f"`{table.heading}`" if table.heading else "At the top of the file"
        yield from _section(title, table.meaning, table.keys)
    meaning = "The value of `left`, `right` and `source`."
    yield from _section("A measurement", meaning, keys_of(Measurement))
    yield from ("", "## `[keys]`", "", "| Action | Default | What it does |", "|---|---|---|")
    yield from (f'| `{name}` | `"{keys}"` | {does} |' for name, (keys, does) in ACTIONS.items())


def _section(title: str, meaning: str, keys: Iterable[Key]) -> Iterator[str]:
    yield from ("", f"## {title}", "", *([meaning, ""] if meaning else []))
    yield from ("| Key | Default | Meaning |", "|---|---|---|")
    for key in keys:
        unset = key.default in ("", '""', "[]", "{}")
        default = "required" if key.required else "" if unset else f"`{key.default}`"
        yield f"| `{key.name}` | {default} | {key.meaning} |"


if __name__ == "__main__":
    PAGE.write_text(page())
