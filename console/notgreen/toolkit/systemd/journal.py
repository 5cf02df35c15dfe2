"""Reads what the journal holds on a unit."""

import json
from collections.abc import Sequence

from msgspec import Struct

from notgreen.access import commands
from notgreen.model.errors import Unreadable
from notgreen.readings.scope import Scope
from notgreen.text.wording import local_time, one_line
from notgreen.toolkit.systemd.manager import Manager
from notgreen.toolkit.systemd.secrets import hide_secrets_of

RESTART_SCHEDULED = "5eb03494b6584870a536b337290809b3"
UNIT_FAILED = "d9b373ed55a64feb8242e02dbe79a49c"
STOP_BEGUN = "de5b426a63be47a7b6ac3eaac82e2f6f"
START_BEGUN = "7d4958e842da4a758f6c1cdc7b36dcc5"
START_DONE = "39f53479d3a045ac8e11786248231fbf"
START_FAILED = "be02cf6855d2428ba40df7e9d022f03d"

_FIELDS = "MESSAGE,MESSAGE_ID,N_RESTARTS,JOB_RESULT,INVOCATION_ID,USER_INVOCATION_ID,_COMM"
_LOG_LINES = 500


class Entry(Struct):
    at: float
    message: str
    fields: dict[str, object]

    @property
    def kind(self) -> object:
        return self.fields.get("MESSAGE_ID")

    @property
    def line(self) -> str:
        return f"{local_time(self.at)}:{int(self.at) % 60:02} {one_line(self.message, 1000)}"


def entries(
    manager: Manager, unit: str, count: int, kinds: Sequence[str] = (), timeout: float = 2
) -> list[Entry]:
    """The latest, oldest first. With `kinds`, only the manager's own messages with those ids."""
    if manager.user:
        # `--user-unit` would look for our own uid, which under sudo is not the unit's.
        about, uid = f"USER_UNIT={unit}", f"_UID={manager.user.uid}"
        matches = [about, uid] if kinds else [about, uid, "+", f"_SYSTEMD_USER_UNIT={unit}", uid]
    else:
        matches = [f"UNIT={unit}", "_PID=1"] if kinds else [f"--unit={unit}"]
    matches += [f"MESSAGE_ID={kind}" for kind in kinds]
    options = ["--quiet", "--output=json", f"--output-fields={_FIELDS}", f"--lines={count}"]
    finished = commands.run(["journalctl", *options, *matches], timeout=timeout)
    if finished.status:
        raise Unreadable(f"journalctl: {finished.complaint}")
    return [_entry(json.loads(line)) for line in finished.stdout.split("\n") if line[:1] == "{"]


def _entry(fields: dict[str, object]) -> Entry:
    message = fields.get("MESSAGE") or ""
    if isinstance(message, list) and all(isinstance(byte, int) for byte in message):
        message = bytes(message).decode("utf-8", "replace")  # text with escape codes in it
    return Entry(int(str(fields["__REALTIME_TIMESTAMP"])) / 1e6, str(message), fields)


def log_lines(scope: Scope, manager: Manager, unit: str) -> list[str]:
    hide_secrets_of(manager, [unit])
    lines = [entry.line for entry in entries(manager, unit, _LOG_LINES, timeout=8)]
    if not lines:
        raise Unreadable(
            f"the journal has nothing on {unit} that {scope.user.name} may read; "
            "members of the group systemd-journal may read all of it"
        )
    return lines
