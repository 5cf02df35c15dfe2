"""Finds in a unit's journal why it last ended."""

import re

from notgreen.text.wording import one_line
from notgreen.toolkit.systemd import journal
from notgreen.toolkit.systemd.journal import Entry

_LAST_WORDS_SECONDS = 60
_TELLING = re.compile(
    r"(?i)error|cannot|can't|could not|no such|not found|denied|refus|fatal|panic|failed|invalid"
    r"|(unknown|unrecogni[sz]ed) (key|option)|already (in use|running)|out of memory"
)
_ADVICE = re.compile(
    r"(?i)\W*(run|try|see|use|if|to fix|please|for more|(hint|tip|help|fix|docs|usage):) "
)
_ROUTINE = re.compile(
    r"Main process exited|Control process exited|Failed with result|Scheduled restart"
    r"|Consumed |Start request repeated|^(Start|Stopp)(ed|ing) |^Failed to start|^Finished "
    r"|Deactivated successfully|Succeeded\.$|Sent signal |^\s+at |^\W*$"
)
_STAMP = re.compile(r"^\d{4}-\d\d-\d\d[T ][\d:.,]+(Z|[+-][\d:]+)? +")


def cause_in(recent: list[Entry]) -> str:
    """The line that best says why the unit last ended. It is logged at no special priority."""
    failures = [index for index, entry in enumerate(recent) if entry.kind == journal.UNIT_FAILED]
    runs = zip([0, *failures], failures or [len(recent)], strict=False)
    # A start that the limit refused has no lines of its own: the run before it has them.
    for begin, end in list(runs)[:-3:-1]:
        run = recent[begin:end]
        said = [
            _STAMP.sub("", entry.message)
            for entry in run
            if run[-1].at - entry.at < _LAST_WORDS_SECONDS and not _ROUTINE.search(entry.message)
        ]
        was_killed = any("code=killed" in entry.message for entry in run)
        if said or was_killed:
            return one_line(_best_of(said, was_killed))
    return ""


def error_among(lines: list[str]) -> str:
    """The same for the end of a plain log, where nothing marks the last run's own lines."""
    said = [_STAMP.sub("", line) for line in lines if not _ROUTINE.search(line)]
    return one_line(_best_of(said, was_killed=True))


def _best_of(said: list[str], was_killed: bool) -> str:
    """A process that was killed had no chance to say why, so its last line is no cause."""
    lines = [line for line in said if not _ADVICE.match(line)] or said
    telling = [at for at, line in enumerate(lines) if _TELLING.search(line)]
    if not telling:
        return "" if was_killed else lines[-1]
    best = next((at for at in reversed(telling) if "Error" in lines[at]), telling[-1])
    return " ".join(lines[best : best + 1 + lines[best].endswith(":")])


def stop_request_in(recent: list[Entry]) -> float | None:
    """systemd logs the beginning of a stop only where somebody asked for it."""
    starts = (journal.START_BEGUN, journal.START_DONE, journal.START_FAILED)
    kinds = (journal.STOP_BEGUN, journal.RESTART_SCHEDULED, *starts)
    last = next((entry for entry in reversed(recent) if entry.kind in kinds), None)
    return last.at if last and last.kind == journal.STOP_BEGUN else None
