"""`${NAME}` in our config, which keeps secrets out of the file and off the screen."""

import os
import re
import shlex

from notgreen.access import tracking
from notgreen.model.errors import Unreadable
from notgreen.text.redaction import secrets_in

VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}")


def expanded(written: str) -> str:
    def value(match: re.Match[str]) -> str:
        if not (found := os.environ.get(match[1])):
            raise Unreadable(f"the environment variable {match[1]} is not set")
        tracking.hide(secrets_in({match[1]: found}))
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
