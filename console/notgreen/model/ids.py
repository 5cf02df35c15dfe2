"""What a row's id tells once the row itself has gone."""

import re

CONNECTION = "units/notgreen/connection"
"""The row of a box that cannot be read over SSH."""
LINK = "ssh"
"""The source that stands for that connection."""

_ID = re.compile(r"(.*?:)??([a-z_]+)/(.*)", re.DOTALL)


def parts_of(key: str) -> tuple[str, str, str]:
    """Its host with the colon, if it has one; its pane; and the rest."""
    match = _ID.fullmatch(key)
    return (match[1] or "", match[2], match[3]) if match else ("", "", key)


def source_of(key: str) -> str:
    """For a row that says that a source cannot be read, that source's name. Otherwise nothing."""
    host, _, rest = parts_of(key)
    if key == host + CONNECTION:
        return host + LINK
    return host + rest.removeprefix("source/") if rest.startswith("source/") else ""
