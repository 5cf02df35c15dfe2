"""Finds the folders of agents that run on this box outside the user's own home."""

from collections.abc import Iterator
from pathlib import Path

from notgreen.access.accounts import account
from notgreen.access.mount_table import MountEntry, mount_table
from notgreen.readings.base import Unjudged
from notgreen.readings.homes import FoundHome
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Account, Scope
from notgreen.toolkit.homes.accounts import other_accounts
from notgreen.toolkit.homes.entering import as_root
from notgreen.toolkit.homes.lately import seen_lately
from notgreen.toolkit.homes.layouts import (
    folders_read,
    is_missing,
    layouts,
    resolved,
    with_its_profiles,
)
from notgreen.toolkit.homes.sightings import Sighting, in_processes, in_units


def find_homes(scope: Scope) -> Outcome:
    mounts, outcome = mount_table(), Outcome()
    others = other_accounts(scope)
    local = [user for user in others if resolved(user.home, mounts)[1]]
    read = {layout.system: folders_read(scope, layout, mounts) for layout in layouts()}
    units = list(in_units(scope, [scope.user, *local], mounts))
    by_unit = {(each.system, each.uid) for each in units if not is_missing(each.folder, mounts)}
    running = {
        f"{each.system} {each.folder}": each
        for each in in_processes()
        if not (each.guessed and (each.system, each.uid) in by_unit)
        and resolved(each.folder, mounts)[0] not in read[each.system]
    }
    lately = seen_lately(scope, "processes", Sighting, running)
    at_home = list(_in_their_homes(local))
    for sighting in [*units, *(lately[key] for key in sorted(lately)), *at_home]:
        folders = with_its_profiles(sighting.layout, _root(sighting), mounts)
        if folders[0] in read[sighting.system]:
            continue
        if not all(is_missing(folder, mounts) for folder in folders):
            read[sighting.system].update(folders)
            outcome.homes.append(_found(scope, sighting, folders))
        elif sighting.guessed and sighting in running.values():
            outcome.readings.append(_hidden(scope, sighting))
    outcome.examined = len(outcome.homes)
    if unseen := _on_remote_mounts(others, outcome.homes, mounts):
        outcome.not_watched = [f"idle agents in homes on remote mounts ({', '.join(unseen)})"]
    return outcome


def _in_their_homes(users: list[Account]) -> Iterator[Sighting]:
    for user in users:
        for layout in layouts():
            yield Sighting(system=layout.system, uid=user.uid, home=str(user.home), env={})


def _on_remote_mounts(
    users: list[Account], found: list[FoundHome], mounts: list[MountEntry]
) -> list[str]:
    """A look into each could hang, or have an automounter mount them all."""
    known = {home.owner.uid for home in found if home.owner}
    return [u.name for u in users if u.uid not in known and not resolved(u.home, mounts)[1]]


def _root(sighting: Sighting) -> Path:
    """A profile's folder is read along with the one that holds it."""
    folder = sighting.folder
    return folder.parent.parent if folder.parent.name == "profiles" else folder


def _found(scope: Scope, sighting: Sighting, folders: tuple[Path, ...]) -> FoundHome:
    owner, folder, layout = account(sighting.uid), _root(sighting), sighting.layout
    is_usual = folder == owner.home / layout.folder
    own_name = (folder.parent if folder.name == layout.folder else folder).name.lstrip(".")
    env = sighting.env
    if folder != sighting.folder:
        env = {layout.folder_variable: str(folder)}
    return FoundHome(
        system=sighting.system,
        name=owner.name if is_usual or own_name == owner.name else f"{owner.name}-{own_name}",
        home=Path(sighting.home),
        env=env | {"PATH": sighting.programs},
        folders=folders,
        owner=owner,
        unit=sighting.unit,
        used_by=f"The account {owner.name}",
    )


def _hidden(scope: Scope, sighting: Sighting) -> Unjudged:
    owner = account(sighting.uid).name
    return Unjudged(
        pane="units",
        system=sighting.system,
        owner=owner,
        subject=f"{sighting.system} of {owner}",
        key="hidden",
        reason=f"{owner} runs {sighting.layout.title}, and {scope.user.name} may not see in which "
        f"folder. To read it, run: {as_root()}",
    )
