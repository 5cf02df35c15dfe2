"""Where `notgreen skill --install` puts its skill."""

from pathlib import Path

from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.folders import find_profiles, main_state_dir


def folders(scope: Scope) -> list[Path]:
    """A skill in the state folder is offered to all of its agents."""
    return [main_state_dir(scope), *find_profiles(scope).values()]
