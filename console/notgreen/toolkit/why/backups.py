"""Looks through the backups of our own fixes, which may hold the only copy of what they removed."""

import os
from pathlib import Path

from notgreen.access import files
from notgreen.readings.scope import Scope
from notgreen.text.wording import local_time
from notgreen.toolkit.budgets.editing import ORIGIN_NAME
from notgreen.toolkit.why.text_search import Nearness, TextSearch, Verdict


def backups_named(scope: Scope, name: str) -> dict[Path, str]:
    """Newest first, each with the time at which it was made."""
    folder = scope.state_dir / "backups"
    try:
        made = {path: path.stat().st_mtime for path in folder.glob(f"*/{name}")}
    except OSError as error:
        raise files.unreadable(folder, error) from None
    return {path: local_time(made[path]) for path in sorted(made, key=lambda path: -made[path])}


def search_edit_backups(text_search: TextSearch, scope: Scope) -> None:
    """Of the prompt files that this search has been through."""
    if text_search.has(Nearness.COMPACTED_AWAY):
        return
    with text_search.part():
        for note, when in backups_named(scope, ORIGIN_NAME).items():
            origin = Path(os.fsdecode(files.read_bytes(note) or b""))
            backup, owner = note.with_name(origin.name), text_search.owners.get(origin)
            if (
                owner is not None
                and files.exists(backup)
                and (found := text_search.in_file(backup))
            ):
                advice = (
                    f"It was removed when {origin.name} was edited with notgreen on {when}. "
                    f"The backup {backup} still has it."
                )
                verdict = Verdict(Nearness.COMPACTED_AWAY, advice)
                text_search.saw(*found, verdict, backup, found[0].line(found[1]), owner)
