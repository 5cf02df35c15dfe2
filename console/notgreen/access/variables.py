"""`${NAME}` in our config, which keeps secrets out of the file and off the screen."""

import os
import re
import shlex

from notgreen.access import tracking
from notgreen.model.errors import Unreadable
from notgreen.text.redaction import secrets_in

VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}")


def expanded(written: str, *, hide_all: bool = False, may_be_empty: bool = False) -> str:
    """Without `hide_all`, only the values that look like secrets are masked."""

    def value(match: re.Match[str]) -> str:
        found = os.environ.get(match[1])
        if found is None or not (found or may_be_empty):
            raise Unreadable(f"the environment variable {match[1]} is not set")
        tracking.hide([found] if hide_all else secrets_in({match[1]: found}))
        return found

    return VARIABLE.sub(value, written)


def shell_word(written: str) -> str:
    """Quoted so that a shell fills in the variables and nothing else."""
    parts = VARIABLE.split(written)
    return "".join(
        f'"${{{part}}}"' if position % 2 else shlex.quote(part)
        for position, part in enumerate(parts)
        if part
    )
