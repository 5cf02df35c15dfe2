"""The `.env` files in which the runtimes keep their secrets."""

import io
from pathlib import Path

from dotenv import dotenv_values

from notgreen.access import files, tracking
from notgreen.model.errors import Unreadable
from notgreen.text.redaction import secrets_in


def read_dotenv(path: Path) -> dict[str, str]:
    """Its variables, with their secrets masked from now on. Empty if we may not read it."""
    try:
        text = files.read_text(path, limit=1_000_000) or ""
    except Unreadable:
        return {}
    found = dotenv_values(stream=io.StringIO(text), interpolate=False)
    values = {name: value for name, value in found.items() if value is not None}
    # Node's dotenv ends a bare value at any `#`, so that part is what its programs would print.
    starts = {name: value.partition("#")[0] for name, value in values.items()}
    tracking.hide(secrets_in(values) | secrets_in(starts))
    return values
