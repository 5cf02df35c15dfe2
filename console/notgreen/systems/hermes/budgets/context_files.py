"""SOUL.md, and the one project file that Hermes takes from its working folder."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from notgreen.access import files, tracking
from notgreen.access.shapes import dig
from notgreen.model.errors import Absent, Unreadable
from notgreen.readings.budgets import BudgetFile, LeftOut
from notgreen.readings.calls import call
from notgreen.readings.scope import Scope
from notgreen.systems.hermes.budgets.context_cap import MOST_CHARS, context_cap
from notgreen.systems.hermes.budgets.editing import EditContextFile
from notgreen.systems.hermes.budgets.recorded_blocks import recorded_block
from notgreen.systems.hermes.budgets.scanner import scanner_of
from notgreen.systems.hermes.install import SYSTEM, Install
from notgreen.systems.hermes.program import shown
from notgreen.text.counting import with_plain_newlines
from notgreen.toolkit.budgets.editing import Editable
from notgreen.toolkit.budgets.encodings import bad_line, unreadable, with_encoding_checked
from notgreen.toolkit.budgets.prompt_files import (
    MAX_FILE_BYTES,
    Loaded,
    PromptFile,
    Span,
    unjudged,
    whole,
)

_NOTICE = 146
"""The length of what stands for a cut middle, less the file's name, its path and the figures."""
_OWN_NAMES = (".hermes.md", "HERMES.md")
_OTHER_NAMES = ("AGENTS.md", "agents.md", "CLAUDE.md", "claude.md", ".cursorrules")


def configured_folder(scope: Scope, install: Install) -> Path | None:
    written = str(dig(install.settings, "terminal", "cwd") or ".").strip()
    return None if written in (".", "auto", "cwd") else scope.locate(written)


def read_soul(scope: Scope, install: Install) -> list[Loaded]:
    soul = _read(scope, install, install.home / "SOUL.md", None)
    return [soul] if soul else []


def read_project_files(scope: Scope, install: Install) -> list[Loaded]:
    """With no folder configured a gateway works in the home, and a terminal chat anywhere."""
    folder = configured_folder(scope, install)
    with tracking.unwatched():
        if folder is None and not files.exists(install.home / "gateway_state.json"):
            raise Absent("no terminal.cwd in config.yaml, and no gateway")
    return read_files_in(scope, install, folder or scope.home)


def read_files_in(scope: Scope, install: Install, folder: Path) -> list[Loaded]:
    with tracking.unwatched():
        paths = list(_project_paths(folder))
    loaded: list[Loaded] = []
    chosen = None
    for path in paths:
        if file := _read(scope, install, path, chosen):
            loaded.append(file)
            left_out = file.reading.left_out if isinstance(file, PromptFile) else None
            if not left_out or left_out.state != "unreadable":
                chosen = chosen or path.name
    return loaded


def _project_paths(folder: Path) -> Iterator[Path]:
    above = [folder, *folder.parents]
    top = 0
    with suppress(Unreadable):
        top = next((step for step, each in enumerate(above) if files.exists(each / ".git")), 0)
    own = (each / name for each in above[: top + 1] for name in _OWN_NAMES)
    if nearest := next(filter(files.exists, own), None):
        yield nearest
    yield from (folder / name for name in _OTHER_NAMES)


def _read(scope: Scope, install: Install, path: Path, chosen: str | None) -> Loaded | None:
    try:
        raw = files.read_bytes(path, MAX_FILE_BYTES) or b""
    except Unreadable as error:
        return unjudged(SYSTEM, install.profile, path.name, error)
    file = _measured(scope, install, path, raw, chosen)
    return with_encoding_checked(file, raw) if isinstance(file, PromptFile) else file


def _measured(
    scope: Scope, install: Install, path: Path, raw: bytes, chosen: str | None
) -> Loaded | None:
    text = with_plain_newlines(raw.decode("utf-8", "replace"))
    start, end = _body(text, path.name)
    if start >= end:
        return None
    soul, cap = path.name == "SOUL.md", context_cap(install)
    heading = 0 if soul else len(f"## {path.name}\n\n")
    added = heading + 2 * (path.name == ".cursorrules")
    used = end - start + added
    reading = BudgetFile(
        system=SYSTEM,
        owner=install.profile,
        subject=path.name,
        path=str(path),
        used=used,
        cap=cap.chars,
        injected=0,
        counted=f"characters{'' if soul else ', with the heading that Hermes adds'}. "
        f"The limit is {cap.origin}",
        raise_cap=shown(install, "config", "set", "context_file_max_chars", str(used * 6 // 5)),
        seen_by=["chats", "cron jobs" if soul else "cron jobs that work in this folder"],
        not_seen_by=["sub-agents"],
    )
    reading.left_out = _left_out(path, raw, chosen) or _blocked(scope, install, reading, text)
    if not chosen:
        target = Editable(path=path, counting="chars-trimmed", cap=cap.chars - added)
        reading.offers = {"compact": call(EditContextFile, target, install)}
    if reading.left_out:
        return PromptFile(reading, text, whole(text))
    if used <= cap.chars:
        reading.injected = used
        return PromptFile(reading, text, [])
    if not cap.known and used <= MOST_CHARS:
        reason = (
            f"Some of its {used:,} characters may be cut. The limit depends on "
            "model.context_length, which is not set."
        )
        return unjudged(SYSTEM, install.profile, path.name, reason)
    head, tail = int(cap.chars * 0.7), int(cap.chars * 0.2)
    notice = _NOTICE + len(f"{path.name}{path}{head}{tail}{used}")
    reading.injected = head + notice + tail
    origin = start - heading
    return PromptFile(reading, text, [(max(origin + head, start), origin + used - tail)])


def _body(text: str, name: str) -> Span:
    """Less the space around it, a BOM and, in Hermes's own file, front matter."""
    start, end = len(text) - len(text.lstrip()), len(text.rstrip())
    start += text.startswith("\ufeff", start)
    if name in _OWN_NAMES and text.startswith("---", start):
        closed = text.find("\n---", start + 3, end)
        if closed >= 0 and (rest := text[closed + 4 : end].lstrip("\n")):
            start = end - len(rest)
    return start, end


def _left_out(path: Path, raw: bytes, chosen: str | None) -> LeftOut | None:
    if chosen:
        return LeftOut("off", f"This file is not loaded, because Hermes reads {chosen} instead.")
    return unreadable(path, raw, "Hermes skips this file") if bad_line(raw) else None


def _blocked(scope: Scope, install: Install, reading: BudgetFile, text: str) -> LeftOut | None:
    path, scanner = Path(reading.path), scanner_of(scope, install)
    start, end = _body(text, path.name)
    reading.caveat = scanner.caveat
    remedy = "One such line is enough for Hermes to withhold the whole file. Reword it."
    if triggers := scanner.triggers_in(text[start:end], memory=False):
        line = triggers[0].line + text.count("\n", 0, start)
        found = f"line {line} looks like an attack ({triggers[0].name})"
        return LeftOut("blocked", f"Hermes withholds this file: {found}.", remedy)
    if recorded := recorded_block(scope, install, scanner, path):
        remedy += " Hermes's log does not say which line it was."
        found = f"a line looks like an attack ({', '.join(recorded.names)})"
        return LeftOut("blocked", f"Hermes withholds this file: {found}.", remedy)
    return None
