"""`save`: adds one fact to an agent's memory file, if it fits, and asks `why` again."""

import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec import Struct

from notgreen.access import files
from notgreen.model.answers import Answer
from notgreen.model.errors import Unreadable
from notgreen.model.evidence import Lines, Pairs
from notgreen.model.fixes import Fix, Options, Preview, Refused, Result, Work
from notgreen.readings.base import Unjudged, finding_id
from notgreen.readings.budgets import BudgetFile
from notgreen.readings.calls import Call, call
from notgreen.readings.scope import Scope
from notgreen.readings.searches import Memory
from notgreen.text.counting import measure, measure_lines
from notgreen.text.redaction import CONTROLS, MASK
from notgreen.text.wording import count
from notgreen.toolkit.budgets.editing import EditBudget
from notgreen.toolkit.budgets.prompt_files import MAX_FILE_BYTES, Loaded
from notgreen.toolkit.budgets.untouched import BOM, decoded

Ask = Callable[..., Iterator[int | list[Answer]]]
"""A runtime's search, which still needs the scope and `text`."""
_ASK_STEP = "Ask why again"
_MAKE_ROOM = "Make room with `compact` in Budgets first."


class Shape(Struct, frozen=True):
    """How a runtime's memory holds its entries."""

    between: str = "\n"
    before: str = "- "
    after: str = "\n"


class Target(Struct, kw_only=True):
    owner: str
    edit: Call | None
    """The file's own `compact`, which knows its limits, its lock and what its runtime rejects."""
    obstacle: str
    seen_by: list[str]
    shape: Shape
    most: int | None
    risk: str
    ask: Ask


def named_in(loaded: list[Loaded], subject: str) -> BudgetFile:
    """Raises `Unreadable` for a file that could not be measured."""
    readings = (each if isinstance(each, Unjudged) else each.reading for each in loaded)
    reading = next(each for each in readings if each.subject == subject)
    if isinstance(reading, Unjudged):
        raise Unreadable(reading.reason)
    return reading


def memory_in(
    scope: Scope, file: BudgetFile, ask: Ask, shape: Shape, most: int | None = None, risk: str = ""
) -> Memory:
    """`file` need not exist yet. `most` is a size below its limit that it must keep to."""
    out = file.left_out or file.garbled
    target = Target(
        owner=file.owner,
        edit=file.offers.get("compact"),
        obstacle=f"{file.subject} would not reach the model whole. {out.reason}" if out else "",
        seen_by=file.seen_by,
        shape=shape,
        most=most,
        risk=risk,
        ask=ask,
    )
    name = finding_id("budgets", file.system, scope.place, file.owner, file.subject)
    return Memory(id=name, owners=[file.owner], save=call(SaveFact, target))


class SaveFact(Fix):
    """Its steps, refusals and result go into the audit log, so none of them quotes the fact."""

    def __init__(self, scope: Scope, target: Target) -> None:
        if target.obstacle or target.edit is None:
            raise Refused(target.obstacle or f"The agent's other files leave no room. {_MAKE_ROOM}")
        self._scope, self._target = scope, target
        self._edit: EditBudget = target.edit(scope)
        self._path: Path = self._edit.target.path
        self._old: bytes | None = None

    def preview(self, options: Options) -> Preview:
        edit, path = self._edit, self._path
        self._old = old = files.read_bytes(path, MAX_FILE_BYTES)
        edit.owner()
        steps = (
            [f"Create {path.name}"] if old is None else [f"Back up {path.name}", edit.write_step]
        )
        preview = Preview(
            target=str(path),
            steps=[*steps, _ASK_STEP],
            lock=str(path.resolve()),
            fingerprint="" if old is None else hashlib.sha256(old).hexdigest(),
            backs_up=[] if old is None else [str(path)],
            could_lose=[*filter(None, [self._target.risk]), *edit.reshaping(decoded(old or b""))],
            options=["fact"],
        )
        if options.fact is None:
            preview.needs = "Give the sentence to save with --fact TEXT."
            return preview
        fact = _one_sentence(options.fact)
        figures = [("Afterwards", self._usage(self._with(fact)))]
        figures.append(("Given to", ", ".join(self._target.seen_by)))
        preview.blocks = [Lines("The fact to save", [fact]), Pairs(path.name, figures)]
        return preview

    def run(self, options: Options, work: Work) -> Result:
        fact, name = _one_sentence(options.fact or ""), self._path.name
        new = self._with(fact)
        self._edit.write(self._old, new, work)
        work.step(_ASK_STEP)
        *_, answers = self._target.ask(self._scope, text=fact)
        assert isinstance(answers, list)
        own = (a for a in answers if a.path == str(self._path) or a.owner == self._target.owner)
        now = next((answer.diagnosis for answer in own if answer.exact), "unknown")
        after = f"{now}: {name} uses {self._usage(new)}."
        if now != "in-prompt":
            summary = (
                f"It was added to {name}, but does not reach the model. Ask why for the cause."
            )
            return Result(effect="no effect", summary=summary, after=after)
        summary = f"It is saved in {name}. New sessions get it; one that is already open may not."
        return Result(effect="fixed", summary=summary, after=after)

    def _with(self, fact: str) -> str:
        """The whole new text. What is there keeps its bytes, but for space at its end."""
        shape, limits, old = self._target.shape, self._edit.target, decoded(self._old or b"")
        entry = shape.before + fact
        if entry in map(str.strip, old.split("\n")):
            raise Refused(f"{self._path.name} already holds this sentence.")
        kept = old.rstrip()
        added = (shape.between if kept.removeprefix(BOM) else "") + entry + shape.after
        new = self._edit.prepared(
            old, kept + added.replace("\n", "\r\n" if "\r\n" in old else "\n")
        )
        cap = min(limits.cap, limits.cap if self._target.most is None else self._target.most)
        if (over := measure(limits.counting, new) - cap) > 0:
            excess = f"{count(over, 'character')} over its limit"
            raise Refused(f"It would put {self._path.name} {excess}. {_MAKE_ROOM}")
        if limits.max_lines and measure_lines(limits.counting, new) > limits.max_lines:
            raise Refused(f"{self._path.name} has used its {limits.max_lines} lines. {_MAKE_ROOM}")
        return new

    def _usage(self, text: str) -> str:
        limits = self._edit.target
        usage = f"{measure(limits.counting, text):,} of {limits.cap:,} characters"
        if limits.max_lines:
            usage += f" and {measure_lines(limits.counting, text)} of {limits.max_lines} lines"
        return usage


def _one_sentence(fact: str) -> str:
    """On one line, so that it cannot end its entry and begin another."""
    fact = " ".join(fact.split())
    if not any(map(str.isalnum, fact)):
        raise Refused("There is nothing to save: the fact has no words.")
    if MASK in fact:
        raise Refused(f"{MASK} stands for a secret, and would be saved as it is. Take it out.")
    if CONTROLS.search(fact):
        raise Refused("The fact holds control characters, or bytes that are not UTF-8.")
    return fact
