"""Where `notgreen skill --install` puts its skill."""

from contextlib import suppress
from pathlib import Path

from notgreen.model.errors import Absent
from notgreen.readings.scope import Scope
from notgreen.systems.claude_code.install import load_install


def folders(scope: Scope) -> list[Path]:
    with suppress(Absent):
        return [load_install(scope).folder]
    return []
