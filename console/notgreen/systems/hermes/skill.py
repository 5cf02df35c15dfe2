"""Where `notgreen skill --install` puts its skill."""

from pathlib import Path

from notgreen.readings.scope import Scope
from notgreen.systems.hermes.install import find_profiles, root_of


def folders(scope: Scope) -> list[Path]:
    """Each profile has skills of its own."""
    root = root_of(scope)
    return [root, *find_profiles(root).values()]
