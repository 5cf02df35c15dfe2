"""Would Hermes use its config if it were started now?"""

from notgreen.model.errors import Unreadable
from notgreen.model.fixes import Refused
from notgreen.readings.base import finding_id
from notgreen.readings.scope import Scope
from notgreen.readings.setup import Rejection
from notgreen.systems.hermes.install import MAX_CONFIG_BYTES, SYSTEM, Install, parse_config
from notgreen.systems.hermes.program import Hermes
from notgreen.toolkit.setup.config_files import Malformed, on_disk
from notgreen.toolkit.setup.refusal import refusal

_ANSWER_SECONDS = 60.0


def require_valid(scope: Scope, install: Install) -> str:
    """Raises `Refused` if it would not: it would start, with no model and no channel."""
    file = on_disk(scope, install.home / "config.yaml", MAX_CONFIG_BYTES)
    if file is None:
        return ""
    try:
        parse_config(file.path, file.raw)
        rejection = _ask_hermes(scope, install)
    except Malformed as error:
        rejection = error.rejection
    if rejection:
        row = finding_id("setup", SYSTEM, scope.place, install.profile, file.path.name)
        why = rejection.sentence("Hermes", file.path.name)
        raise refusal(
            f"After a restart Hermes would ignore all its settings. {why}", rejection, row
        )
    return ""


def _ask_hermes(scope: Scope, install: Install) -> Rejection | None:
    """It exits 0 either way. If it cannot be asked, a file that parses is all that it needs."""
    try:
        said = Hermes(scope, install).run("config", "check", timeout=_ANSWER_SECONDS).stderr
    except (Refused, Unreadable):
        return None
    _, found, why = said.partition("config.yaml: ")
    if found and "Failed to parse" in said:
        return Rejection(error=why.partition(". Falling back")[0].partition("\n")[0])
    return None
