"""Would OpenClaw start on its config as it is now?"""

import re
from pathlib import Path
from typing import Any

from notgreen.access.shapes import dig
from notgreen.model.errors import Unreadable
from notgreen.model.fixes import FixFailed, Refused
from notgreen.readings.base import finding_id
from notgreen.readings.scope import Scope
from notgreen.readings.setup import Rejection
from notgreen.systems.openclaw.install import SYSTEM, Install
from notgreen.systems.openclaw.program import OpenClaw
from notgreen.systems.openclaw.reloads import (
    read_record,
    rejection_from,
    standing_rejection,
    written_at,
)
from notgreen.systems.openclaw.settings import parse_settings
from notgreen.toolkit.setup.config_files import Malformed, OnDisk, is_loopback, on_disk
from notgreen.toolkit.setup.last_run import last_run
from notgreen.toolkit.setup.refusal import NOT_ASKED, refusal

_ANSWER_SECONDS = 70.0
_SETS_MODE = re.compile(r"""mode["']?\s*:\s*["']local["']""")


def require_valid(scope: Scope, install: Install) -> str:
    """Raises `Refused` if it would not. Returns a warning if OpenClaw could not be asked."""
    file = on_disk(scope, install.config_path)
    if file is None:
        if _ran_in_local_mode(scope, install.config_path):
            raise Refused(
                f"A restart would leave the gateway down, because {install.config_path} is gone. "
                "Nothing was changed. Put the file back first."
            )
        return ""
    try:
        settings = parse_settings(scope, file.path, file.text, [])
    except Malformed as error:
        raise _refusal(scope, file, error.rejection) from None
    rejection, risk = _blocks_start(scope, file, settings), ""
    try:
        rejection = ask_openclaw(scope, install, file) or rejection
    except Unreadable as error:
        record = read_record(scope, install)
        since = written_at(record, file, 0.0)
        rejection = standing_rejection(record, file, settings, since) or rejection
        risk = NOT_ASKED.format(program="OpenClaw", why=error)
    if rejection:
        raise _refusal(scope, file, rejection)
    return risk


def ask_openclaw(scope: Scope, install: Install, file: OnDisk) -> Rejection | None:
    """Raises `Unreadable` if it gives no answer."""
    try:
        answer = OpenClaw(scope, install).json(
            "config", "validate", "--json", timeout=_ANSWER_SECONDS
        )
    except (Refused, FixFailed) as error:
        raise Unreadable(str(error)) from None
    if dig(answer, "valid") is True:
        return None
    issues = dig(answer, "issues")
    if dig(answer, "valid") is not False or not isinstance(issues, list):
        raise Unreadable("its answer is in an unknown format")
    lines = (f"{dig(issue, 'path')}: {dig(issue, 'message')}" for issue in issues)
    return rejection_from("\n".join(lines), file)


def open_bind(settings: dict[str, Any]) -> str:
    """`gateway.bind`, if it reaches beyond loopback while no login is asked for."""
    bind, host = (dig(settings, "gateway", key) for key in ("bind", "customBindHost"))
    beyond = bind in ("lan", "tailnet") or (bind == "custom" and not is_loopback(str(host)))
    return str(bind) if beyond and dig(settings, "gateway", "auth", "mode") == "none" else ""


def _blocks_start(scope: Scope, file: OnDisk, settings: dict[str, Any]) -> Rejection | None:
    """Configs that `config validate` passes, and on which the gateway exits at once."""
    if bind := open_bind(settings):
        error = f'the gateway refuses to bind to {bind} while it is "none"'
        return Rejection(key="gateway.auth.mode", error=error)
    if not dig(settings, "gateway", "mode") and _ran_in_local_mode(scope, file.path):
        return Rejection(key="gateway.mode", error='the gateway starts only if it is "local"')
    return None


def _ran_in_local_mode(scope: Scope, path: Path) -> bool:
    """A gateway that ran without that setting was started with --allow-unconfigured."""
    earlier = last_run(scope, path)
    return bool(earlier and _SETS_MODE.search(earlier.hidden_text))


def _refusal(scope: Scope, file: OnDisk, rejection: Rejection) -> Refused:
    row = finding_id("setup", SYSTEM, scope.place, "", file.path.name)
    why = rejection.sentence("OpenClaw", file.path.name)
    return refusal(f"A restart would leave the gateway down. {why}", rejection, row)
