"""Whether OpenClaw says that it cannot open an agent's database, which holds its sessions."""

import re

from notgreen.access import tracking
from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.readings.sessions import UnopenedStore
from notgreen.systems.openclaw.install import SYSTEM, Install
from notgreen.systems.openclaw.log import log_files, read_log
from notgreen.systems.openclaw.program import shown
from notgreen.systems.openclaw.units.restart import Restart
from notgreen.text.wording import one_line
from notgreen.toolkit.logs import Entry

_UNAVAILABLE = "Sessions remain unavailable. "
_SKIPPED = "Skipped agent database migration for "
_LISTENING = "http server listening"
_FATAL = "Gateway failed to start: "
_CAUSE = re.compile(
    rf'([^\n":]+)(?:\n|\\n){re.escape(_UNAVAILABLE)}|{_SKIPPED}.+?\.sqlite: (?:Error: )?([^\n]+)'
)
_SOURCES = ("state-migrations", "session-sqlite", "plugins", "cron")
"""Where it was seen to say so. Others may quote a chat."""
_AGENT = re.compile(r'(?:"agentId":"|for agent |/agents/)([\w-]+)')
_LINES_SHOWN = 3


def read_complaints(scope: Scope, install: Install) -> Outcome:
    with tracking.unwatched():  # the log changes at every turn
        entries = read_log(scope, install, containing=(_UNAVAILABLE, _SKIPPED, _LISTENING))
    complaints = _of_the_last_run(entries)
    if not complaints:
        return Outcome()
    named = {name for each in complaints for name in _AGENT.findall(_words(each))}
    named |= {str(each.details.get("agentId")) for each in complaints}
    agents = [agent for agent in install.agents if agent.id in named]
    is_fatal = complaints[-1].message.startswith(_FATAL)
    who = " and ".join(agent.id for agent in agents) or "an agent"
    reading = UnopenedStore(
        system=SYSTEM,
        owner="",
        program="OpenClaw",
        agents=[] if is_fatal else [agent.id for agent in agents],
        paths=[str(agent.database) for agent in agents or install.agents],
        since=complaints[0].at,
        error=_cause(complaints[-1]),
        consequence="its gateway does not start" if is_fatal else f"{who} cannot answer",
        stops_gateway=install.gateway_id if is_fatal else "",
        log_file=str(next(iter(log_files(scope, install)), "")),
        log=[str(each) for each in complaints[-_LINES_SHOWN:]],
        remedy="Stop the gateway, and have OpenClaw inspect and repair the database with the "
        "command below. This row clears when the gateway next starts and can open it.",
        repair_command=shown(install, "doctor", "--fix"),
        offers={"restart": call(Restart, install)},
    )
    return Outcome(readings=[reading], examined=1)


def _of_the_last_run(entries: list[Entry]) -> list[Entry]:
    """A gateway that goes on without one agent says so before it listens, and again afterwards."""
    complaints: list[Entry] = []
    while_starting: list[Entry] = []
    for entry in entries:
        if entry.subsystem == "gateway" and entry.message.startswith(_LISTENING):
            complaints, while_starting = while_starting, []
        elif not entry.is_trouble or not _cause(entry):
            continue
        elif entry.message.startswith(_FATAL):
            complaints.append(entry)
            while_starting = []
        elif entry.subsystem in _SOURCES:
            complaints.append(entry)
            while_starting += [entry] if entry.subsystem == "state-migrations" else []
    return complaints


def _words(entry: Entry) -> str:
    return f"{entry.message[:4000]}\n{str(entry.details.get('err') or '')[:4000]}"


def _cause(entry: Entry) -> str:
    found = _CAUSE.search(_words(entry))
    return one_line(found[1] or found[2]).removeprefix("- ") if found else ""
