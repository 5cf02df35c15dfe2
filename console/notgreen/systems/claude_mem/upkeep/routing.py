"""Which models really wrote the recent observations, beside the tiers that are configured."""

import shlex
import time

from notgreen.access import files, tracking
from notgreen.access.sqlite import database
from notgreen.model.errors import Absent
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.readings.upkeep import Routing
from notgreen.systems.claude_mem.install import SYSTEM, Install

_DEFAULTS = {
    "PROVIDER": "claude",
    "MODEL": "claude-haiku-4-5-20251001",
    "TIER_ROUTING_ENABLED": "true",
    "TIER_SIMPLE_MODEL": "haiku",
    "TIER_FAST_MODEL": "haiku",
    "TIER_SMART_MODEL": "sonnet",
}
_FAMILIES = ("haiku", "sonnet", "opus")
_CALLS = (
    "SELECT generated_by_model, count(*) FROM observations"
    " WHERE created_at_epoch BETWEEN {} AND {} GROUP BY 1 ORDER BY 2 DESC"
)
_HOUR = 3600


def read_routing(scope: Scope, install: Install) -> Outcome:
    if not files.status(install.database, watch=False):
        raise Absent(f"no {install.database}")
    now = time.time() if scope.now is None else scope.now
    window = scope.config.upkeep.routing_window
    with tracking.unwatched(), database(install.database) as db:
        columns = db.columns("observations")
        if columns and "generated_by_model" not in columns:
            raise Absent("this version does not record which model wrote an observation")
        rows = db.rows(_CALLS.format("?", "?"), [(now - window) * 1000, (now + _HOUR) * 1000])
    calls = {str(model): number for model, number in rows if model}
    model, cheap = _model(install, "MODEL"), _model(install, "TIER_SIMPLE_MODEL")
    clock = "strftime('%s')" if scope.live else int(now)
    query = _CALLS.format(f"({clock} - {int(window)}) * 1000", f"({clock} + {_HOUR}) * 1000")
    routing = Routing(
        system=SYSTEM,
        owner="",
        subject="tier routing",
        key="routing",
        model=model,
        cheap_model=cheap,
        off=_why_off(install, model, cheap),
        calls=calls,
        cheap_calls=sum(n for name, n in calls.items() if _family(name) == _family(cheap)),
        unattributed=sum(number for model, number in rows if not model),
        settings_path=str(install.data_dir / "settings.json"),
        snippet=f'"CLAUDE_MEM_MODEL": "{cheap}"',
        database=str(install.database),
        command=shlex.join(["sqlite3", "-readonly", str(install.database), query]),
    )
    return Outcome(readings=[routing], examined=sum(number for _, number in rows))


def _setting(install: Install, name: str) -> str:
    return install.settings.get(f"CLAUDE_MEM_{name}", _DEFAULTS.get(name, "")).strip()


def _model(install: Install, name: str) -> str:
    model = _setting(install, name)
    if model.startswith("$TIER:"):
        return _setting(install, f"TIER_{model.partition(':')[2].upper()}_MODEL") or model
    return model or (_DEFAULTS[name] if name == "MODEL" else "")


def _family(model: str) -> str:
    """An alias and a full id name the same model."""
    return next((family for family in _FAMILIES if family in model.lower()), model.lower())


def _why_off(install: Install, model: str, cheap: str) -> str:
    if _setting(install, "TIER_ROUTING_ENABLED") == "false" or not cheap:
        return "Tier routing is turned off."
    if _setting(install, "PROVIDER") not in ("claude", ""):
        return "Only the claude provider has a cheap tier, and another is in use."
    return "The default model is already the cheap one." if _family(model) == _family(cheap) else ""
