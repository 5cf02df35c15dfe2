"""The `.env` files in which the runtimes keep their secrets."""

import re
from pathlib import Path

from notgreen.access import files, tracking
from notgreen.model.errors import Unreadable
from notgreen.text.redaction import secrets_in

_ASSIGNMENT = re.compile(
    r"""^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|([^#\r\n]*))""",
    re.MULTILINE,
)


def read_dotenv(path: Path) -> dict[str, str]:
    """Its variables, with their secrets masked from now on. Empty if we may not read it."""
    try:
        text = files.read_text(path, limit=1_000_000) or ""
    except Unreadable:
        return {}
    values = {name: "".join(value).strip() for name, *value in _ASSIGNMENT.findall(text)}
    tracking.hide(secrets_in(values))
    return values
