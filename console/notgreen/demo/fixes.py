"""Which fixes the demo offers: those that can run there, and no other."""

from notgreen.demo import index, jobs, sessions, units
from notgreen.demo.stand_ins import StandInFix
from notgreen.readings.base import Reading
from notgreen.readings.calls import Call, call

_NEED_ONLY_FILES = {("budgets", "compact"), ("upkeep", "tidy")}
_STAND_INS: dict[tuple[str, str, str], type[StandInFix]] = {
    ("units", "systemd", "restart"): units.RestartUnit,
    ("units", "systemd", "disable"): units.DisableUnit,
    ("units", "docker", "restart"): units.RestartContainer,
    ("units", "openclaw", "restart"): units.RestartGateway,
    ("units", "hermes", "restart"): units.RestartGateway,
    ("chats", "openclaw", "restart"): units.RestartGateway,
    ("setup", "openclaw", "restart"): units.RestartGateway,
    ("jobs", "openclaw", "repair"): jobs.Repair,
    ("sessions", "openclaw", "compact"): sessions.Compact,
    ("sessions", "openclaw", "fresh"): sessions.Fresh,
    ("sessions", "openclaw", "unpin"): sessions.Unpin,
    ("index", "claude-mem", "restart"): index.RestartWorker,
    ("index", "claude-mem", "rebootstrap"): index.Rebootstrap,
    ("index", "openclaw", "reindex"): index.Reindex,
}


def offers(reading: Reading) -> dict[str, Call]:
    """The pane's rule then chooses among them, as it does on a real box."""
    real = {
        name: offer
        for name, offer in reading.offers.items()
        if (reading.pane, name) in _NEED_ONLY_FILES
    }
    return real | {
        name: call(fix, reading.system, reading.owner, reading.subject)
        for (pane, system, name), fix in _STAND_INS.items()
        if (pane, system) == (reading.pane, reading.system)
    }
