"""One search of `why`: the best sighting for each owner, and what could not be searched."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum, auto
from pathlib import Path
from typing import cast

from msgspec import Struct
from msgspec.structs import replace

from notgreen.access import files, tracking
from notgreen.model.answers import Answer, Diagnosis
from notgreen.model.errors import Absent, Unreadable
from notgreen.readings.base import Unjudged
from notgreen.readings.scope import Scope
from notgreen.toolkit.budgets.encodings import marked_encoding, wide_text
from notgreen.toolkit.budgets.prompt_files import MAX_FILE_BYTES, Loaded, PromptFile
from notgreen.toolkit.why.phrases import EXACT, Match, Phrase

Steps = Iterator[int]
"""The bytes read so far, now and then."""

ALL_PROJECTS = "all projects"
NOTES = (".md", ".markdown", ".txt")
_BYTES_PER_STEP = 8_000_000
_NOT_WRITTEN_BY_HAND = ("node_modules", "site-packages", "__pycache__")
_TROUBLES_NAMED = 3


class Nearness(IntEnum):
    """How near a copy comes to the model, nearest first. The nearest decides the diagnosis."""

    IN_PROMPT = auto()
    CUT = auto()
    SEARCHABLE = auto()
    UNKNOWN = auto()
    NOT_INDEXED = auto()
    REFUSED = auto()
    ONLY_IN_CHAT = auto()
    COMPACTED_AWAY = auto()
    ENDED_CHAT = auto()
    PRUNED = auto()

    @property
    def diagnosis(self) -> Diagnosis:
        nearness = Nearness.ONLY_IN_CHAT if self is Nearness.ENDED_CHAT else self
        return cast(Diagnosis, nearness.name.lower().replace("_", "-"))


class Verdict(Struct):
    nearness: Nearness
    advice: str
    seen_by: list[str] = []


class _Sighting(Struct):
    closeness: float
    nearness: Nearness
    answer: Answer


class TextSearch:
    def __init__(self, text: str, owner: str) -> None:
        """`owner` is the agent, or what answers for all projects when none has a sighting."""
        self.phrase = Phrase(text)
        self.floor = 0.0
        """The closeness of the best sighting, which a later one must reach."""
        self.bytes_read = 0
        self.owners: dict[Path, str] = {}
        """Of each prompt file that has been searched."""
        self._next_step = _BYTES_PER_STEP
        self._owner = owner
        self._best: dict[str, _Sighting] = {}
        self._similar: dict[str, Answer] = {}
        self._troubles: list[str] = []

    def has(self, nearness: Nearness) -> bool:
        """Whether the very words were found at least this near to the model."""
        return any(s.closeness == EXACT and s.nearness <= nearness for s in self._best.values())

    def read(self, length: int) -> bool:
        """Counts bytes, and says when it is time to report them."""
        self.bytes_read += length
        if due := self.bytes_read >= self._next_step:
            self._next_step = self.bytes_read + _BYTES_PER_STEP
        return due

    @contextmanager
    def part(self) -> Iterator[None]:
        """A store that cannot be read spoils neither the others nor goes unmentioned."""
        try:
            with suppress(Absent):
                yield
        except Unreadable as error:
            self._troubles.append(str(error))

    def saw(
        self,
        match: Match,
        text: str,
        verdict: Verdict,
        path: Path,
        line: int | None,
        owner: str = "",
    ) -> None:
        """`line` is None in a database."""
        owner = owner or self._owner
        best = self._best.get(owner)
        if best and (-best.closeness, best.nearness) <= (-match.closeness, verdict.nearness):
            return
        if best and best.closeness < EXACT and best.nearness <= Nearness.NOT_INDEXED:
            self._similar[owner] = best.answer
        answer = Answer(
            owner=owner,
            diagnosis=verdict.nearness.diagnosis,
            path=str(path),
            line=line,
            advice=verdict.advice,
            excerpt=match.excerpt(text),
            exact=match.closeness == EXACT,
            seen_by=verdict.seen_by,
        )
        self._best[owner] = _Sighting(match.closeness, verdict.nearness, answer)
        self.floor = max(self.floor, match.closeness)

    def in_prompt_files(self, loaded: list[Loaded], aside: str = "") -> None:
        """`aside` is what else may be wrong when the text does reach the prompt."""
        for file in loaded:
            if isinstance(file, Unjudged):
                self._troubles.append(file.reason)
                continue
            self.bytes_read += len(file.text)
            self.owners[Path(file.reading.path)] = file.reading.owner
            judged = set()
            for match in self.phrase.matches(file.text, self.floor):
                if (shown := file.shows(match.span)) not in judged:
                    judged.add(shown)
                    verdict = _shown(file, aside) if shown else _hidden(file, match)
                    path, owner = Path(file.reading.path), file.reading.owner
                    self.saw(match, file.text, verdict, path, match.line(file.text), owner)

    def text_files(self, root: Path, but: Collection[Path] = ()) -> Iterator[Path]:
        """Below `root`, notes first. Hidden names and installed packages are passed over."""

        def note(error: OSError) -> None:
            if not isinstance(error, FileNotFoundError):
                self._troubles.append(str(files.unreadable(Path(error.filename), error)))

        others = []
        for folder, folders, names in os.walk(root, onerror=note):
            folders[:] = [
                name
                for name in sorted(folders)
                if name[0] != "." and name not in _NOT_WRITTEN_BY_HAND
                if Path(folder, name) not in but
            ]
            for path in (Path(folder, name) for name in sorted(names) if name[0] != "."):
                if path.suffix.lower() in NOTES:
                    yield path
                else:
                    others.append(path)
        yield from others

    def in_file(self, path: Path, near: bool = True) -> tuple[Match, str] | None:
        """Only a note can hold a near match, or be missed when it cannot be read."""
        is_note = path.suffix.lower() in NOTES
        floor = self.floor if near and is_note else EXACT
        with self.part() if is_note else suppress(Unreadable), tracking.unwatched():
            with files.opened(path) as file:
                start = file.read(1024)
            if (wide := marked_encoding(start)) is None and b"\0" in start:
                if not is_note:
                    return None
                if reason := wide_text(start):
                    raise Unreadable(f"{path}: {reason}")
            raw = files.read_bytes(path, MAX_FILE_BYTES) or b""
            self.bytes_read += len(raw)
            if wide or self.phrase.may_be_in(raw, floor):
                text = raw.decode(wide or "utf-8-sig", "replace")
                if match := self.phrase.first(text, floor):
                    return match, text
        return None

    def answers(self, if_nowhere: str) -> list[Answer]:
        found = [self._told(s) for s in self._best.values() if s.closeness >= self.floor]
        if not self._troubles:
            return found or [
                Answer(owner=self._owner, diagnosis="never-written", advice=if_nowhere)
            ]
        advice = "It was not found, but some places could not be read."
        found = found or [Answer(owner=self._owner, diagnosis="unknown", advice=advice)]
        troubles = list(dict.fromkeys(self._troubles))
        if rest := troubles[_TROUBLES_NAMED:]:
            troubles[_TROUBLES_NAMED:] = [f"and {len(rest):,} more"]
        unread = f"These were not searched: {'; '.join(each.rstrip('.') for each in troubles)}."
        return [replace(each, advice=f"{each.advice} {unread}", complete=False) for each in found]

    def _told(self, sighting: _Sighting) -> Answer:
        answer, similar = sighting.answer, self._similar.get(sighting.answer.owner)
        if not answer.exact:
            return replace(answer, advice=f"Only similar words were found. {answer.advice}")
        if similar and sighting.nearness > Nearness.NOT_INDEXED:
            where = f"{similar.path}:{similar.line} ({similar.diagnosis})"
            return replace(answer, advice=f"{answer.advice} Similar words are at {where}.")
        return answer


def _shown(file: PromptFile, aside: str) -> Verdict:
    advice = f"The model is given it, as part of {file.reading.subject}."
    if blind := file.reading.not_seen_by:
        advice += f" These do not get it: {', '.join(blind)}."
    aside = aside or "If the agent still ignores it, say it more briefly and nearer the top."
    return Verdict(Nearness.IN_PROMPT, f"{advice} {aside}", file.reading.seen_by)


def _hidden(file: PromptFile, match: Match) -> Verdict:
    reading = file.reading
    sizes = f"{reading.used:,} {reading.unit_name}"
    if file.is_aside(match.span):
        advice = (
            f"It is in a comment or the front matter of {reading.subject}, which the model is "
            "never given. Move it into the text itself."
        )
    elif out := reading.left_out:
        advice = f"It is in {reading.subject}. {out.reason} {out.remedy} {out.snippet}"
    elif reading.room is not None:
        advice = (
            f"It is in the part of {reading.subject} that is cut. Earlier files leave room for "
            f"only {reading.room:,} of its {sizes}, so shorten those."
        )
    else:
        advice = (
            f"It is in the part of {reading.subject} that is cut. The file has {sizes}, and the "
            f"limit is {reading.cap:,}. Move it to the top, or shorten the file with `compact` in "
            "Budgets."
        )
    return Verdict(Nearness.CUT, advice.strip())


def unsearchable(scope: Scope, reason: str) -> None:
    """The search of a profile that cannot be loaded, which must not hide the others."""
    raise Unreadable(reason)
