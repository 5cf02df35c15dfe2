"""What the Write views share: the fate of a write, and the page of an agent's own writes."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict

from notgreen.access import files
from notgreen.model.errors import Unreadable
from notgreen.model.pages import Page, Part
from notgreen.model.panes import Verdict
from notgreen.text.wording import count, local_time, one_line, sentence
from notgreen.toolkit.budgets.prompt_files import MAX_FILE_BYTES

_MOST_WRITES = 500


class Fate(Struct, frozen=True):
    status: str
    verdict: Verdict
    note: str
    recorded: bool = True


class Attempt(Struct, kw_only=True):
    at: float
    session: str
    file: str
    text: str
    replaces: str = ""
    """What was to go. With no `text`, this is a removal."""
    fate: Fate


class MemoryFiles:
    """Sets what the agent was told against what its files hold now."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._texts: dict[str, str | Unreadable] = {}

    def accepted(self, file: str, text: str) -> Fate:
        if not text.strip():
            return Fate("removed", "idle", "The removal was accepted.")
        if isinstance(now := self._text(file), Unreadable):
            return Fate("accepted", "unknown", f"It may not be there any more: {now}")
        lines = _lines(text)
        if (left := sum(line in now for line in lines)) == len(lines):
            return Fate("kept", "ok", f"It was accepted, and {file} still holds it.")
        if left:
            note = f"It was accepted, but {file} now holds {left} of its {len(lines)} lines."
            return Fate("changed since", "idle", note, recorded=False)
        note = f"It was accepted, but {file} no longer holds these words."
        return Fate("gone since", "warn", note, recorded=False)

    def refused(self, file: str, text: str, reason: str) -> Fate:
        reason, now = sentence(one_line(reason)), self._text(file)
        if text.strip() and isinstance(now, str) and all(line in now for line in _lines(text)):
            note = f"It was refused, but {file} holds these words now. {reason}"
            return Fate("refused, but there", "idle", note, recorded=False)
        return Fate("refused", "fail" if text.strip() else "warn", reason)

    def _text(self, file: str) -> str | Unreadable:
        if file not in self._texts:
            try:
                self._texts[file] = files.read_text(self._folder / file, MAX_FILE_BYTES) or ""
            except Unreadable as error:
                self._texts[file] = error
        return self._texts[file]


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def writes_page(agent: str, attempts: list[Attempt], source: Path, limits: list[str]) -> Page:
    """`limits` say which writes the page cannot show."""
    latest = sorted(attempts, key=lambda attempt: attempt.at)[::-1][:_MOST_WRITES]
    parts = list(map(_attempt_part, latest))
    which = "The latest " * (len(attempts) > len(latest)) + count(len(latest), "memory write")
    first = f"{which}, newest first: {tally(parts)}." if parts else "No memory write is on record."
    title = f"What {agent} kept, and why not"
    return Page(title=title, notes=[first, *limits], source=str(source), parts=parts)


def _attempt_part(attempt: Attempt) -> Part:
    text, gist = attempt.text, one_line(attempt.text or attempt.replaces or attempt.file, 80)
    if attempt.replaces:
        text += "\n\nIn place of:\n" if text else "To be removed:\n"
    part = part_of(f"{local_time(attempt.at)[5:]} {gist}", attempt.fate, text + attempt.replaces)
    part.note += f" ({attempt.file}, session {attempt.session})"
    return part


def part_of(name: str, fate: Fate, text: str) -> Part:
    return Part(name=name, text=text, **asdict(fate))


def tally(judged: Iterable[Part | Fate]) -> str:
    counted = Counter(each.status for each in judged).most_common()
    return ", ".join(f"{number:,} {status}" for status, number in counted)
