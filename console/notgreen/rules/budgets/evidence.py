"""The lines that the model never sees, the writes that were lost, and who gets the file."""

import shlex

from notgreen.model.evidence import Block, Evidence, Lines, Pairs, Table
from notgreen.readings.budgets import BudgetFile, RefusedWrite
from notgreen.rules.base import Trouble
from notgreen.text.wording import count, local_time, one_line

_SHOWN_WRITES = 20
_WC_FLAGS = {"chars": "-m", "lines": "-l", "bytes": "-c"}


def file_evidence(file: BudgetFile, trouble: Trouble, refused: list[RefusedWrite]) -> Evidence:
    blocks: list[Block] = []
    command = shlex.join(["wc", _WC_FLAGS[file.unit], file.path])
    if file.unseen_range and trouble.state != "off":
        blocks.append(_unseen(file, file.unseen_range[1]))
        first, last = file.unseen_range
        command = f"cat -n {shlex.quote(file.path)} | sed -n '{first},{last}p'"
    elif trouble.state == "drifted":
        command = shlex.join(["grep", "-n", "-C1", "§", file.path])
    if refused:
        rows = [
            [local_time(write.at), one_line(write.text, 2000), write.error, write.session]
            for write in reversed(refused[-_SHOWN_WRITES:])
        ]
        blocks.append(
            Table("Refused writes", ["When", "What was lost", "The refusal", "Session"], rows)
        )
    blocks.append(Pairs("Budget", _figures(file)))
    return Evidence(
        says_from=f"{file.path} is there",
        really_from=f"the file as it is now, counted in {file.counted}",
        blocks=blocks,
        remedy=trouble.remedy,
        snippet=trouble.snippet,
        command=command,
    )


def _unseen(file: BudgetFile, last: int) -> Block:
    first, last_shown = file.unseen[0][0], file.unseen[-1][0]
    title = "Lines that the model never sees"
    if last_shown < last:
        title += f" (they go on to line {last:,})"
    if last_shown - first + 1 == len(file.unseen):
        return Lines(title, [line for _, line in file.unseen], first)
    rows = [[str(number), line] for number, line in file.unseen if line]
    return Table(title, ["Line", "Text"], rows)


def _figures(file: BudgetFile) -> list[tuple[str, str]]:
    loads = file.injected or not file.used
    comments = f"{count(file.comment_lines, 'line')}, which are neither sent nor counted"
    figures = {
        "Used": f"{file.used:,} of {file.cap:,} {file.unit_name}",
        "Room left by earlier files": "" if file.room is None else f"{file.room:,}",
        "Reaches the model": f"{file.injected:,} {file.unit_name}",
        "Comments and front matter": comments if file.comment_lines else "",
        "Entries": "" if file.entries is None else f"{file.entries:,}",
        "Given to": ", ".join(file.seen_by) if loads else "no session",
        "Never given to": ", ".join(file.not_seen_by) if loads else "",
        "Not certain": file.caveat,
        "Refused writes": file.refused_unknown
        and f"They could not be looked up: {file.refused_unknown}",
    }
    return [(label, value) for label, value in figures.items() if value]
