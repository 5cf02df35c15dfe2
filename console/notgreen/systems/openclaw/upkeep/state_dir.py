"""Cruft in the state folder. Workspaces are the user's, and are never looked through."""

import os
from pathlib import Path

from notgreen.access import files
from notgreen.readings.scope import Scope
from notgreen.toolkit.upkeep.leftovers import Sweep

MIGRATED = r".+\.migrated(\.\d+)?"
_MIGRATED_IN = ("", "cron", "cron/runs", "memory", "tasks", "flows", "logs", "plugin-state")


def sweep_state_dir(scope: Scope, state_dir: Path) -> Sweep:
    sweep = Sweep(scope, state_dir)
    for folder in _MIGRATED_IN:
        sweep.add("backup", sweep.listing(state_dir / folder, MIGRATED))
    # It keeps its name through the migration; until then it is the live file's safety copy.
    cron = state_dir / "cron"
    if not os.path.lexists(cron / "jobs.json") and files.exists(cron / "jobs.json.migrated"):
        sweep.add("backup", sweep.listing(cron, r"jobs\.json\.bak"))
    sweep.add_old_logs(state_dir / "logs")
    rollbacks = sweep.listing(state_dir, r"openclaw\.json\.(bak(\.\d+)?|last-good)")
    sweep.keep("config backups", rollbacks.values())
    return sweep
