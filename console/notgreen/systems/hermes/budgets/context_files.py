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
from notgreen.systems.hermes.budgets.memories import bad_line
from notgreen.systems.hermes.budgets.scanner import triggers_in
from notgreen.systems.hermes.install import SYSTEM, Install
from notgreen.systems.hermes.program import shown
from notgreen.text.counting import with_plain_newlines
from notgreen.toolkit.budgets.editing import Editable
from notgreen.toolkit.budgets.prompt_files import (
    MAX_FILE_BYTES,
    Loaded,
    PromptFile,
    Span,
    unjudged,
    whole,
)

_OWN_NAMES = (".hermes.md", "HERMES.md")
_OTHER_NAMES = ("AGENTS.md", "agents.md", "CLAUDE.md", "claude.md", ".cursorrules")


def configured_folder(scope: Scope, install: Install) -> Path | None:
    written = str(dig(install.settings, "terminal", "cwd") or ".").strip()
    return None if written in (".", "auto", "cwd") else scope.locate(written)


def read_soul(install: Install) -> list[Loaded]:
    soul = _read(install, install.home / "SOUL.md", None)
    return [soul] if soul else []


def read_project_files(scope: Scope, install: Install) -> list[Loaded]:
    """With no folder configured a gateway works in the home, and a terminal chat anywhere."""
    folder = configured_folder(scope, install)
    with tracking.unwatched():
        if folder is None and not files.exists(install.home / "gateway_state.json"):
            raise Absent("no terminal.cwd in config.yaml, and no gateway")
        paths = list(_project_paths(folder or scope.home))
    loaded: list[Loaded] = []
    chosen = None
    for path in paths:
        if file := _read(install, path, chosen):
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


def _read(install: Install, path: Path, chosen: str | None) -> Loaded | None:
    try:
        raw = files.read_bytes(path, MAX_FILE_BYTES) or b""
    except Unreadable as error:
        return unjudged(SYSTEM, install.profile, path.name, error)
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
        counted=f"its stripped text{'' if soul else ' and a heading'}; the cap is {cap.origin}",
        raise_cap=shown(install, "config", "set", "context_file_max_chars", str(used * 6 // 5)),
        seen_by=["chats", "cron jobs" if soul else "cron jobs that work in this folder"],
        not_seen_by=["sub-agents"],
        left_out=_left_out(raw, text, (start, end), chosen),
    )
    if not chosen:
        target = Editable(path=path, counting="chars-trimmed", cap=cap.chars - added)
        reading.offers = {"compact": call(EditContextFile, target)}
    if reading.left_out:
        return PromptFile(reading, text, whole(text))
    if used <= cap.chars:
        reading.injected = used
        return PromptFile(reading, text, [])
    if not cap.known and used <= MOST_CHARS:
        reason = (
            f"{used:,} chars may be cut: the cap follows model.context_length, which is not set"
        )
        return unjudged(SYSTEM, install.profile, path.name, reason)
    head, tail = int(cap.chars * 0.7), int(cap.chars * 0.2)
    marker = (
        f"\n\n[...truncated {path.name}: kept {head}+{tail} of {used} chars. The middle is omitted"
        " — if you need the full instructions, read the complete file with the read_file tool:"
        f" {path}]\n\n"
    )
    reading.injected = head + len(marker) + tail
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


def _left_out(raw: bytes, text: str, body: Span, chosen: str | None) -> LeftOut | None:
    if chosen:
        return LeftOut("off", f"Hermes takes only {chosen} from this folder")
    if line := bad_line(raw):
        remedy = "Save the file as UTF-8."
        return LeftOut("unreadable", f"line {line} is not UTF-8, so Hermes skips it", remedy)
    if triggers := triggers_in(text[body[0] : body[1]], memory=False):
        line = triggers[0].line + text.count("\n", 0, body[0])
        remedy = "One hit of Hermes's injection scanner withholds the whole file. Reword that line."
        return LeftOut("blocked", f"all withheld for {triggers[0].name} at line {line}", remedy)
    return None
