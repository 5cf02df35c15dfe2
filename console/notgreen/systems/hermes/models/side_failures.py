"""Side tasks that failed. Hermes goes on without them, and tells only its log."""

import re
from collections.abc import Iterator

from notgreen.readings.model_turns import ModelTurn
from notgreen.readings.scope import Scope
from notgreen.systems.hermes.install import Install
from notgreen.systems.hermes.log import read_log
from notgreen.text.redaction import secrets_in
from notgreen.toolkit.models.turns import failed_turn
from notgreen.toolkit.spend.events import short_error

_TASKS = {
    "Summary model '": "compression",
    "Title generation failed: ": "title_generation",
}
_STATUS = re.compile(r"Error code: (\d{3})")


def side_failures(scope: Scope, install: Install) -> Iterator[tuple[str, str, ModelTurn]]:
    """Each with its task, and with its model where the log names one."""
    for entry in read_log(scope, install, "errors", containing=list(_TASKS)):
        for opening, task in _TASKS.items():
            if entry.message.startswith(opening):
                said = entry.message.removeprefix(opening)
                model, _, said = said.partition("' ") if opening.endswith("'") else ("", "", said)
                status = _STATUS.search(said)
                error = short_error(said, secrets_in(install.settings))
                user = f"{task.replace('_', ' ')} of {install.profile}"
                yield (
                    task,
                    model,
                    failed_turn(entry.at, user, int(status[1]) if status else None, error),
                )
