"""Puts back the last config that ran."""

import difflib
import shlex
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from notgreen.access import files, tracking
from notgreen.access.accounts import owner_of
from notgreen.access.commands import require_rights_of
from notgreen.access.writing import write_atomically
from notgreen.model.errors import Unreadable
from notgreen.model.evidence import Lines
from notgreen.model.fixes import Fix, Options, Preview, Refused, Result, Work, judged
from notgreen.readings.calls import Call, call
from notgreen.readings.scope import Account, Scope
from notgreen.text.redaction import MASK
from notgreen.toolkit.setup.config_files import MAX_BYTES, OnDisk, on_disk, sha256
from notgreen.toolkit.setup.last_run import last_run
from notgreen.toolkit.setup.masking import masked, named_secrets

_NOTICE_SECONDS = 30.0


class Sources(Struct, kw_only=True, frozen=True):
    """What a program knows of its earlier configs."""

    ran: str = ""
    """The SHA-256 of the last one that it ran."""
    copies: tuple[Path, ...] = ()
    """Its own backups, the likeliest first."""
    running: bool = False
    """It is running, and will say what it makes of the change."""
    check: Call | None = None
    """Raises `Refused` if it rejects the file."""


class _Earlier(Struct):
    raw: bytes
    origin: str
    known_to_have_run: bool = True


def offer_revert(scope: Scope, file: OnDisk, sources: Sources | None = None) -> dict[str, Call]:
    """Nothing, where there is nothing to go back to."""
    sources = sources or Sources()
    with suppress(Refused), tracking.unwatched():
        if scope.live and _earlier(scope, file, sources):
            return {"revert": call(Revert, file.path, sources)}
    return {}


class Revert(Fix):
    def __init__(self, scope: Scope, path: Path, sources: Sources) -> None:
        self.scope = scope
        self.path = path
        self.sources = sources
        self._previewed = b"", b""

    def preview(self, options: Options) -> Preview:
        self._owner()
        file = on_disk(self.scope, self.path)
        if file is None:
            raise Refused(f"{self.path} is no longer there")
        earlier = _earlier(self.scope, file, self.sources)
        self._previewed = file.raw, earlier.raw
        could_lose = ["The edits shown with a minus. The backup keeps them."]
        if not earlier.known_to_have_run:
            could_lose.append("Edits that worked: this copy may be older than the last that ran.")
        return Preview(
            target=str(self.path),
            steps=[f"Back up {self.path.name}", f"Put back {earlier.origin}", "Check it again"],
            lock=str(self.path.resolve()),
            fingerprint=file.digest + sha256(earlier.raw),
            backs_up=[str(self.path)],
            could_lose=could_lose,
            blocks=[Lines("What changes", _difference(file.raw, earlier.raw))],
        )

    def run(self, options: Options, work: Work) -> Result:
        present, earlier = self._previewed
        work.step(f"Back up {self.path.name}")
        backup = work.backup_dir() / self.path.name
        write_atomically(backup, present, self.scope.user)
        work.backed_up(backup, shlex.join(["cp", str(backup), str(self.path)]))
        work.step("Put back the earlier config")
        if files.read_bytes(self.path) != present:
            raise Refused(f"{self.path} has changed since the preview; nothing was written")
        write_atomically(self.path, earlier, self._owner())
        work.step("Check it again")
        deadline = time.monotonic() + _NOTICE_SECONDS * self.sources.running
        while (after := work.look()) and after.state == "unproven" and time.monotonic() < deadline:
            time.sleep(1)
        result = judged(work, after, f"{self.path.name} is as it was before the edit")
        if after and after.state == "unproven" and self.sources.check:
            try:
                self.sources.check(self.scope)
            except Refused as error:
                result.effect, result.summary = "no effect", error.reason
        return result

    def _owner(self) -> Account:
        real = self.path.resolve()
        if self.scope.foreign and not self.scope.holds(real):
            raise Refused(f"{real} is outside {self.scope.home}: it may be the original's file")
        owner = owner_of(real)
        require_rights_of(owner)
        return owner


def _earlier(scope: Scope, file: OnDisk, sources: Sources) -> _Earlier:
    """What is known to have run comes first, and a backup that may have run comes last."""
    copies = [_Earlier(raw, str(path), False) for path in sources.copies if (raw := _read(path))]
    candidates, wanted = list(copies), [sources.ran]
    if kept := last_run(scope, file.path):
        texts = (raw.decode("utf-8", "replace") for raw in [file.raw, *(c.raw for c in copies)])
        candidates.insert(0, _Earlier(kept.text(texts).encode(), "the last config that ran"))
        wanted.append(kept.digest)
    for digest in filter(None, wanted):
        if digest == file.digest:
            raise Refused(f"{file.path.name} is already the last config that ran")
        for each in candidates:
            if sha256(each.raw) == digest:
                return _Earlier(each.raw, each.origin)
        for raw in _one_line_back(file.raw):
            if sha256(raw) == digest:
                return _Earlier(raw, "the last config that ran")
    for each in copies:
        if each.raw != file.raw:
            return each
    if kept:
        raise Refused("the last config that ran held a secret that is no longer in the file")
    raise Refused(f"there is no earlier copy of {file.path.name}")


def _one_line_back(raw: bytes) -> Iterator[bytes]:
    """What a file was, if one line was added to it or one comma was added or lost."""
    lines = raw.splitlines(keepends=True) if len(raw) < 50_000 else []
    for number, line in enumerate(lines):
        body = line.rstrip()
        other = (body[:-1] if body.endswith(b",") else body + b",") + line[len(body) :]
        before = b"".join(lines[:number])
        yield before + b"".join(lines[number + 1 :])
        yield before + other + b"".join(lines[number + 1 :])
        yield before + other + b"".join(lines[number + 2 :])


def _read(path: Path) -> bytes | None:
    with suppress(Unreadable):
        return files.read_bytes(path, MAX_BYTES)
    return None


def _difference(present: bytes, earlier: bytes) -> list[str]:
    """Lines are compared before they are masked, so that a changed secret still shows as one."""
    texts = [raw.decode("utf-8", "replace") for raw in (present, earlier)]
    known = named_secrets("\n".join(texts))
    old, new = (text.split("\n") for text in texts)
    old_shown, new_shown = (masked(text, known, _mask_lines).split("\n") for text in texts)
    lines = []
    for kind, start, end, new_start, new_end in difflib.SequenceMatcher(a=old, b=new).get_opcodes():
        if kind != "equal":
            lines.append(f"line {start + 1}")
            lines += [f"- {line.rstrip()}" for line in old_shown[start:end]]
            lines += [f"+ {line.rstrip()}" for line in new_shown[new_start:new_end]]
    return lines


def _mask_lines(secret: str) -> str:
    return MASK + "\n" * secret.count("\n")
