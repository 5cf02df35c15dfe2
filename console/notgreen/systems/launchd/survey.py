"""Asks launchd about each job that has a plist, and chooses which of them get a row."""

import re

from notgreen.config.units import Manager, Unit
from notgreen.model.errors import Unreadable
from notgreen.readings.base import Reading, Unjudged
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.readings.units import Service
from notgreen.systems.launchd.jobs import read_job
from notgreen.systems.launchd.logs import SYSTEM, excerpt_of
from notgreen.systems.launchd.missed import Counts
from notgreen.systems.launchd.units import is_unsettled, read_service
from notgreen.text.wording import count
from notgreen.toolkit.launchd.control import Job
from notgreen.toolkit.launchd.plists import Definition, definitions

_OF_AN_APP = re.compile(r"^/Library/|\.(app|bundle|framework)/|/Library/Application Support/")
_UNSETTLED_SECONDS = 5.0


def survey(scope: Scope, owner: Manager) -> Outcome:
    outcome, counts, of_apps = Outcome(), Counts(scope, owner), 0
    for definition in definitions(scope, owner):
        outcome.examined += 1
        wanted = [unit for unit in scope.config.unit if _names(unit, definition)]
        # Apps leave behind updaters that fail or were removed, on any healthy Mac.
        if not wanted and _is_an_apps(scope, definition):
            of_apps += 1
            continue
        try:
            outcome.readings += _readings(scope, definition, wanted, counts)
        except Unreadable as error:
            outcome.readings.append(
                Unjudged(
                    pane="jobs" if definition.plist.is_scheduled else "units",
                    system=SYSTEM,
                    owner=owner,
                    subject=definition.plist.label,
                    reason=str(error),
                )
            )
    counts.keep()
    if of_apps:
        kind = "agent" if owner == "user" else "daemon"
        outcome.not_watched = [f"{count(of_apps, f'launchd {kind}')} that apps installed"]
    if any(isinstance(each, Service) and is_unsettled(scope, each) for each in outcome.readings):
        outcome.again_in = _UNSETTLED_SECONDS
    return outcome


def unmatched(scope: Scope) -> list[Reading]:
    """Each [[unit]] that no plist defines."""
    owners = scope.config.units.managers if scope.config.unit else ()
    known = [definition for owner in owners for definition in definitions(scope, owner)]
    return [
        Service(
            system=SYSTEM,
            owner=unit.scope or "user",
            subject=unit.name,
            supervisor=SYSTEM,
            phase="stopped",
            says="not-found",
            load="not-found",
            commands={"show": "launchctl list"},
        )
        for unit in scope.config.unit
        if not any(_names(unit, definition) for definition in known)
    ]


def _readings(
    scope: Scope, definition: Definition, wanted: list[Unit], counts: Counts
) -> list[Reading]:
    if definition.problem:
        raise Unreadable(definition.problem)
    job = Job(definition)
    if definition.plist.is_scheduled:
        return [read_job(scope, job, counts)]
    service = read_service(scope, job, any(unit.must_run for unit in wanted))
    is_troubled = service.restarts or service.phase in ("waiting", "failed")
    return [service, excerpt_of(job)] if is_troubled else [service]


def _names(unit: Unit, definition: Definition) -> bool:
    is_named = unit.name.removesuffix(".service") == definition.plist.label.removesuffix(".service")
    return is_named and unit.scope in (None, definition.owner)


def _is_an_apps(scope: Scope, definition: Definition) -> bool:
    plist = definition.plist
    written = " ".join([plist.label, *plist.command]).lower()
    if any(word in written for word in (*scope.config.units.agent_words, "notgreen")):
        return False
    if definition.problem:
        return not definition.path.is_relative_to(scope.home)
    # Apple's and python.org's Python are frameworks too, and run people's own scripts.
    is_python = "python" in "".join(plist.command[:1]).lower()
    return any(map(_OF_AN_APP.search, plist.command[is_python : is_python + 1]))
