"""Decides which of the folders that were found need a home of their own."""

from pathlib import Path

from msgspec.structs import replace

from notgreen.readings.homes import FoundHome
from notgreen.readings.scope import Scope


def found_scopes(main: Scope, found: list[FoundHome]) -> list[Scope]:
    """Each folder once: as its account's if it has one, and else under its container's name."""
    taken = {home.label for home in main.config.home}
    covered: set[Path] = set()
    scopes = []
    for home in sorted(found, key=lambda each: (each.enclosure is not None, each.standby)):
        if home.already_read or home.folders[0] in covered:
            continue
        covered.update(home.folders)
        names = (home.name + f"-{number}" * (number > 1) for number in range(1, len(taken) + 2))
        place = next(name for name in names if name not in taken)
        taken.add(place)
        scopes.append(
            replace(
                main,
                home=home.home,
                env=home.env,
                place=place,
                primary=False,
                foreign=home.enclosure is not None,
                owner=home.owner,
                used_by=home.used_by,
                unit=home.unit,
            )
        )
    return scopes
