"""MEMORY.md, of which Claude Code loads only the head."""

from pathlib import Path

from notgreen.access import files
from notgreen.model.errors import Unreadable
from notgreen.readings.budgets import BudgetFile, LeftOut
from notgreen.readings.calls import call
from notgreen.systems.claude_code.install import SYSTEM, USER, Install, owner_of_slug
from notgreen.text.counting import JS_SPACE, line_count, utf8_length
from notgreen.toolkit.budgets.editing import Editable, EditBudget
from notgreen.toolkit.budgets.encodings import with_encoding_checked
from notgreen.toolkit.budgets.prompt_files import (
    MAX_FILE_BYTES,
    Loaded,
    PromptFile,
    end_of_lines,
    unjudged,
    whole,
)

MAX_LINES = 200
MAX_BYTES = 25_000
_HINT = "Keep one short line per topic here, and the detail in a file beside it."


def project_folders(install: Install) -> dict[Path, str]:
    """Each folder under `projects`, with its owner."""
    folders = filter(Path.is_dir, files.list_dir(install.folder / "projects"))
    return {folder: owner_of_slug(folder.name) for folder in folders}


def memory_folders(install: Install) -> dict[Path, str]:
    if install.shared_memory:
        return {install.shared_memory: USER}
    return {folder / "memory": owner for folder, owner in project_folders(install).items()}


def read_memories(install: Install) -> list[Loaded]:
    loaded: list[Loaded] = []
    for folder, owner in memory_folders(install).items():
        path = folder / "MEMORY.md"
        try:
            if (raw := files.read_bytes(path, MAX_FILE_BYTES)) is not None:
                file = _measured(install, path, owner, raw.decode("utf-8", "replace"))
                loaded.append(with_encoding_checked(file, raw))
        except Unreadable as error:
            loaded.append(unjudged(SYSTEM, owner, path.name, error))
    return loaded


def _measured(install: Install, path: Path, owner: str, text: str) -> PromptFile:
    body, start = text.strip(JS_SPACE), len(text) - len(text.lstrip(JS_SPACE))
    head = body[: end_of_lines(body, MAX_LINES)].removesuffix("\n")
    if utf8_length(head) > MAX_BYTES:
        fitting = head.encode()[: MAX_BYTES + 1]
        head = (fitting.rpartition(b"\n")[0] or fitting[:MAX_BYTES]).decode("utf-8", "ignore")
    by_lines = line_count(body) / MAX_LINES >= utf8_length(body) / MAX_BYTES
    size_of = line_count if by_lines else utf8_length
    target = Editable(
        path=path, counting="bytes-trimmed", cap=MAX_BYTES, max_lines=MAX_LINES, hint=_HINT
    )
    reading = BudgetFile(
        system=SYSTEM,
        owner=owner,
        subject=path.name,
        path=str(path),
        used=size_of(body),
        cap=MAX_LINES if by_lines else MAX_BYTES,
        unit="lines" if by_lines else "bytes",
        injected=size_of(head),
        counted=f"the first {MAX_LINES} lines or {MAX_BYTES:,} bytes load, whichever end first",
        seen_by=["every session" if owner == USER else f"sessions in {owner}"],
        offers={"compact": call(EditBudget, target)},
    )
    if not install.auto_memory:
        reading.injected, reading.left_out = 0, LeftOut("off", "auto memory is switched off")
        return PromptFile(reading, text, whole(text))
    return PromptFile(reading, text, [(start + len(head), start + len(body))])
