"""The contract between the gate and a fix."""

from abc import ABC, abstractmethod
from datetime import datetime
from pathlib import Path
from typing import Literal, Protocol

from msgspec import Struct
from msgspec.structs import replace

from notgreen.model.evidence import Block
from notgreen.model.findings import Finding
from notgreen.model.panes import ALARMS


class FixKey(Struct, frozen=True):
    key: str
    does: str
    also: tuple[str, ...] = ()
    """Further fixes that share the key. It runs the first that the row offers."""


FIXES = {
    "restart": FixKey("r", "restart a unit, gateway or worker"),
    "revert": FixKey("v", "put back the last config that ran"),
    "disable": FixKey("s", "stop and disable a unit"),
    "compact": FixKey("c", "shorten a session, or edit a memory file"),
    "fresh": FixKey("f", "start a new session in this chat"),
    "save": FixKey("M", "on the why page, save a fact to the agent's memory"),
    "rebootstrap": FixKey("b", "index the records that were wrongly marked as indexed"),
    "unpin": FixKey("u", "put a session back on the default model"),
    "reindex": FixKey("i", "rebuild a memory index"),
    "run": FixKey("x", "run or repair a job", also=("repair",)),
    "remount": FixKey("m", "detach a mount and mount it again"),
    "tidy": FixKey("t", "move leftover files to the trash"),
}
"""Every fix, declared once. Keys, help, `notgreen fix` and completion follow from this."""
ACTION_OF = {name: action for action, fix in FIXES.items() for name in (action, *fix.also)}
"""By the name of each fix, the action whose key runs it."""
FIX_KEYS = {name: FIXES[action].key for name, action in ACTION_OF.items()}

Effect = Literal["fixed", "improving", "no effect", "failed", "refused"]
EXIT_CODES: dict[Effect, int] = {
    "fixed": 0,
    "improving": 1,
    "no effect": 2,
    "failed": 2,
    "refused": 3,
}


class Refused(Exception):
    """The fix will not be tried, and nothing was changed. `command` is what to type instead."""

    def __init__(self, reason: str, command: str = "") -> None:
        super().__init__(reason, command)
        self.reason = reason
        self.command = command

    def __str__(self) -> str:
        return self.reason


class FixFailed(Exception):
    """A step went wrong. The message says what, and what state things were left in."""


class Options(Struct, kw_only=True, frozen=True, omit_defaults=True):
    max_lines: int | None = None
    """Trim a session to this many lines instead of summarising it."""
    content: str | None = None
    """The new text of a budget file."""
    force: bool = False
    """Rebuild an index from nothing."""
    channel: str | None = None
    to: str | None = None
    no_deliver: bool = False
    save: bool = False
    """Have the agent write to its memory before it gets a new session."""
    undo: bool = False
    """Bring back what the last tidy moved."""
    fact: str | None = None
    """The sentence to add to an agent's memory."""


class Editor(Struct, kw_only=True):
    """A text for the user to shorten. What they save comes back as `Options.content`."""

    text: str
    cap: int
    counting: str
    """`counted_as`, under a name that consoles of the first release know."""
    counted_as: str = ""
    """The way of measuring it in `notgreen.text.counting`. Hosts of the first release send none."""
    max_lines: int | None = None
    hint: str = ""


class Preview(Struct, kw_only=True):
    target: str
    steps: list[str]
    lock: str
    """Names what only one fix may touch at a time, such as a unit or a data folder."""
    fingerprint: str = ""
    """The target as previewed. The gate previews again before it runs, and refuses a change."""
    backs_up: list[str] = []
    could_lose: list[str] = []
    """If empty, `confirm = false` runs the fix without showing this preview."""
    blocks: list[Block] = []
    type_to_confirm: str = ""
    options: list[str] = []
    """The fields of `Options` that this fix takes. Giving any other is refused."""
    needs: str = ""
    """What the user has yet to give through the options. Until then it cannot run."""
    editor: Editor | None = None


class Backup(Struct):
    path: str
    restore: str
    """How to put it back."""


class Result(Struct, kw_only=True):
    effect: Effect
    summary: str
    before: str = ""
    after: str = ""
    backups: list[Backup] = []
    command: str = ""
    """What to type instead, or next."""


class Attempt(Struct, kw_only=True):
    """One try at a fix, as the audit log keeps it. `result` is None while it runs."""

    id: str
    at: datetime
    user: str
    finding: str
    fix: str
    target: str = ""
    steps: list[str] = []
    progress: str = ""
    result: Result | None = None


class Work(Protocol):
    """What the gate lends a running fix."""

    before: Finding

    def step(self, text: str) -> None:
        """Announce a step, before taking it."""

    def progress(self, text: str) -> None:
        """Replace the line under the current step."""

    def backup_dir(self) -> Path:
        """A new private folder for this attempt's backups."""

    def backed_up(self, path: Path, restore: str) -> None:
        """Name a backup in the result, even if a later step fails."""

    def look(self) -> Finding | None:
        """Read again: the same finding as it is now, or None if it is gone."""

    def look_around(self) -> list[Finding]:
        """Read again: every finding in the same pane."""


class Fix(ABC):
    """Built in a worker as `Subclass(scope, ...)`, from the `Call` that a reading offers."""

    @abstractmethod
    def preview(self, options: Options) -> Preview:
        """Say what would be done, changing nothing; or raise `Refused`."""

    @abstractmethod
    def run(self, options: Options, work: Work) -> Result:
        """Do it, read again and say what came of it. On an error, roll back and then raise."""


def judged(work: Work, after: Finding | None, summary: str) -> Result:
    """The usual result: fixed if the finding has left its state and raises no other alarm."""
    before = work.before
    effect: Effect = "fixed"
    if after and after.verdict == "unknown":
        effect, summary = "failed", f"It could not be read afterwards: {after.really}"
    elif after and after.verdict in ALARMS:
        same = after.state == before.state
        effect, summary = "no effect", f"It is {'still' if same else 'now'} {after.state}."
    return Result(effect=effect, summary=summary, before=described(before), after=described(after))


WORSE = "This made things worse."


def made_worse(result: Result, how: str, start: str = "") -> Result:
    """With the way back: a backup to restore, or else what starts the program again."""
    way_back = result.backups[0].restore if result.backups else start
    advice = "Correct what its log complains of, or revert its config in Setup, and start it."
    advice = "The command below undoes the fix." if result.backups else advice * bool(start)
    summary = f"{WORSE} {how.rstrip('.')}. {advice}".strip()
    return replace(result, effect="failed", summary=summary, command=way_back or result.command)


def described(finding: Finding | None) -> str:
    return f"{finding.state}: {finding.really}" if finding else "gone"
