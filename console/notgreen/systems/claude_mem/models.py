"""The model that writes claude-mem's observations."""

from notgreen.access import files
from notgreen.access.env_files import read_dotenv
from notgreen.access.shapes import dig
from notgreen.model.errors import Absent
from notgreen.readings.calls import call
from notgreen.readings.models import Cooldown
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope
from notgreen.systems.claude_mem.install import SYSTEM, Install
from notgreen.toolkit.models.endpoints import Endpoint
from notgreen.toolkit.models.roster import Roster
from notgreen.toolkit.models.routes import Route

_USER = "the observer"


def probes(scope: Scope, install: Install) -> list[Probe]:
    read = call(read_models, install)
    return [Probe(name="models", panes=("models",), read=read, path=install.data_dir)]


def read_models(scope: Scope, install: Install) -> Outcome:
    """Only its `openrouter` provider can be pointed at a server of one's own."""
    settings = install.settings
    provider = settings.get("CLAUDE_MEM_PROVIDER") or "claude"
    prefix = "CLAUDE_MEM" if provider == "claude" else f"CLAUDE_MEM_{provider.upper()}"
    name, url = settings.get(f"{prefix}_MODEL") or provider, settings.get(f"{prefix}_BASE_URL")
    roster, until = Roster(scope, SYSTEM, "", install.data_dir / "settings.json"), None
    with roster.consulting("cooldown"):
        health = files.read_json(install.data_dir / "observer-health.json")
        if dig(health, "quotaCooldown", "provider") == provider:
            until = dig(health, "quotaCooldown", "until")
    endpoint = None
    if provider == "openrouter" and url:
        stored = read_dotenv(install.data_dir / ".env").get("OPENROUTER_API_KEY", "")
        endpoint = Endpoint(url, settings.get(f"{prefix}_API_KEY") or stored)
    if endpoint or until:
        model = roster.add(Route(subject=name, name=name, endpoint=endpoint, tools=False), _USER)
        if isinstance(until, int | float):
            model.cooldowns.append(Cooldown(_USER, until / 1000, "quota"))
    outcome = roster.outcome()
    if not outcome.readings:
        raise Absent(f"its {provider} provider has no address to ask")
    return outcome
