"""`compact` on a budget: saves the user's shorter text, unless the file has changed meanwhile."""

import hashlib
import os
import shlex
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from msgspec import Struct

from notgreen.access import files
from notgreen.access.accounts import acting_as, owner_of
from notgreen.access.commands import require_rights_of
from notgreen.access.writing import write_atomically
from notgreen.model.evidence import Lines
from notgreen.model.fixes import Editor, Fix, Options, Preview, Refused, Result, Work, judged
from notgreen.moved import first_name_of
from notgreen.readings.scope import Account, Scope
from notgreen.text.counting import measure, measure_lines
from notgreen.text.wording import count
from notgreen.toolkit.budgets.encodings import bad_line, conversion, marked_encoding
from notgreen.toolkit.budgets.prompt_files import MAX_FILE_BYTES
from notgreen.toolkit.budgets.untouched import BOM, decoded, encoded, for_editing, restored

ORIGIN_NAME = ".origin"
"""Beside a backup, and holds the path of the file that it is a copy of."""
_BOXES_HINT = "Each box stands for a byte that is not UTF-8. It is kept unless you type over it."


class Editable(Struct, kw_only=True):
    path: Path
    counting: str
    """One of `notgreen.text.counting.COUNTINGS`."""
    cap: int
    max_lines: int | None = None
    hint: str = ""
    risk: str = ""
    """What any edit from outside could cost."""
    declared: bool = False
    """The user named this very path, so it may lie outside the home that is read."""


class EditBudget(Fix):
    """A runtime with rules of its own overrides `prepared`, `reshaping` and `locked`."""

    write_step = "Check that nobody has changed it meanwhile, and save the new text"

    def __init__(self, scope: Scope, target: Editable) -> None:
        self.scope = scope
        self.target = target
        self._previewed: bytes | None = None

    def prepared(self, old: str, new: str) -> str:
        """What is written for the user's text. Raises `Refused`."""
        return new

    def reshaping(self, old: str) -> list[str]:
        """What `prepared` takes out of this file that the user has not touched."""
        return []

    def locked(self, owner: Account) -> AbstractContextManager[None]:
        return nullcontext()

    def preview(self, options: Options) -> Preview:
        target, path = self.target, self.target.path
        self._previewed = self._read()
        self.owner()
        old = decoded(self._previewed)
        if name := marked_encoding(self._previewed):
            if options.content is None:
                reason = f"{path} is saved as {name}. Convert it to UTF-8 before you edit it."
                raise Refused(reason, conversion(path, self._previewed))
            old = self._previewed.decode(name, "replace")
        # The editor does not show a BOM, which may take room all the same.
        unseen = measure(target.counting, f"{BOM}x") - 1 if old.startswith(BOM) else 0
        losses = [f"its encoding, {name}: the new text is saved as UTF-8"] if name else []
        preview = Preview(
            target=str(path),
            steps=[f"Back up {path.name}", self.write_step, "Measure it again"],
            lock=str(path.resolve()),
            fingerprint=hashlib.sha256(self._previewed).hexdigest(),
            backs_up=[str(path)],
            could_lose=[*filter(None, [target.risk]), *losses, *self.reshaping(old)],
            options=["content"],
            editor=Editor(
                text=for_editing(old),
                cap=target.cap - unseen,
                counting=first_name_of(target.counting),
                counted_as=target.counting,
                max_lines=target.max_lines,
                hint=_BOXES_HINT if bad_line(self._previewed) else target.hint,
            ),
        )
        if options.content is None:
            preview.needs = "Give the new text with --content FILE."
            return preview
        old, new = for_editing(old), for_editing(self._checked(self._previewed, options.content))
        removed, added = _only_in(old, new), _only_in(new, old)
        changes = (Lines("Lines removed", removed), Lines("Lines added", added))
        preview.blocks = [block for block in changes if block.lines]
        if removed:
            preview.could_lose.append(f"{count(len(removed), 'line')}, which the backup keeps")
        return preview

    def run(self, options: Options, work: Work) -> Result:
        old = self._previewed
        if options.content is None or old is None:
            raise Refused("No text was previewed, so there is nothing to save.")
        new = self._checked(old, options.content)
        if encoded(new) == old:
            return Result(effect="no effect", summary="The new text is the same as the old.")
        self.write(old, new, work)
        work.step("Measure it again")
        before, now = (measure(self.target.counting, text) for text in (decoded(old), new))
        unit = "lines" if self.target.counting == "lines" else "characters"
        change = f"It went from {before:,} to {now:,} {unit}, of {self.target.cap:,} allowed"
        result = judged(work, work.look(), f"{change}. New sessions get the new text.")
        if result.effect == "no effect" and now < before:
            result.effect, result.summary = "improving", f"{change}: {result.summary}"
        return result

    def write(self, old: bytes | None, new: str, work: Work) -> None:
        """Unless the file has changed from `old`, which is None for one that is not there yet."""
        path, owner = self.target.path, self.owner()
        if old is None:
            work.step(f"Create {path.name}")
            with acting_as(owner):
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        else:
            work.step(f"Back up {path.name}")
            backup = work.backup_dir() / path.name
            write_atomically(backup, old, self.scope.user)
            write_atomically(backup.with_name(ORIGIN_NAME), os.fsencode(path), self.scope.user)
            work.backed_up(backup, shlex.join(["cp", str(backup), str(path)]))
            work.step(self.write_step)
        with self.locked(owner):
            if files.read_bytes(path, MAX_FILE_BYTES) != old:
                raise Refused(f"{path} has changed since the preview, so nothing was written.")
            write_atomically(path, encoded(new), owner)

    def _read(self) -> bytes:
        raw = files.read_bytes(self.target.path, MAX_FILE_BYTES)
        if raw is None:
            raise Refused(f"{self.target.path} is no longer there.")
        return raw

    def _checked(self, raw: bytes, content: str) -> str:
        old = "" if marked_encoding(raw) else decoded(raw)
        target, text = self.target, self.prepared(old, restored(old, content))
        if not text.removeprefix(BOM).strip():
            raise Refused("The new text is empty. To remove everything, delete the file.")
        if (used := measure(target.counting, text)) > target.cap:
            raise Refused(
                f"The new text is {used - target.cap:,} over the limit of {target.cap:,}."
            )
        if target.max_lines and (lines := measure_lines(target.counting, text)) > target.max_lines:
            raise Refused(f"The new text has {lines:,} lines. The limit is {target.max_lines:,}.")
        return text

    def owner(self) -> Account:
        real = self.target.path.resolve()
        inside = self.scope.holds(real)
        if self.scope.foreign and not inside and not self.target.declared:
            reason = f"{real} is outside {self.scope.home}, so it may belong to another home."
            raise Refused(reason)
        folder = next(filter(Path.exists, real.parents))
        owner = owner_of(real if real.exists() else folder)
        require_rights_of(owner)
        with acting_as(owner):
            if not os.access(folder, os.W_OK, effective_ids=True):
                raise Refused(f"{owner.name} may not write in {folder}.")
        return owner


def _only_in(text: str, other: str) -> list[str]:
    known = {"", "§", *map(str.strip, other.split("\n"))}
    return [line.rstrip() for line in text.split("\n") if line.strip() not in known]
