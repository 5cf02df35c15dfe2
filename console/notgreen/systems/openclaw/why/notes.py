"""Looks through an agent's bootstrap files, and the rest of its workspace."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from notgreen.access import files
from notgreen.model.errors import Unreadable
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.agents import Agent
from notgreen.systems.openclaw.budgets.bootstrap import read_bootstrap
from notgreen.systems.openclaw.install import Install
from notgreen.systems.openclaw.why.index import Index
from notgreen.toolkit.budgets.encodings import wide_text
from notgreen.toolkit.budgets.prompt_files import Loaded, PromptFile
from notgreen.toolkit.why.text_search import Nearness, Steps, TextSearch, Verdict


def search_bootstrap(
    text_search: TextSearch, scope: Scope, install: Install, agent: Agent
) -> set[Path]:
    """Returns the files that it has dealt with."""
    with text_search.part():
        loaded = list(filter(_is_meant_for_the_prompt, read_bootstrap(scope, install, agent).files))
        text_search.in_prompt_files(loaded)
        return {Path(file.reading.path) for file in loaded if isinstance(file, PromptFile)}
    return set()


def search_notes(
    text_search: TextSearch, index: Index, install: Install, agent: Agent, but: set[Path]
) -> Steps:
    for path in _paths(text_search, index, install, agent):
        if text_search.has(Nearness.SEARCHABLE):
            return
        if path not in but and (found := text_search.in_file(path)):
            try:
                verdict = _garbled(path) or index.verdict(path)
            except Unreadable as error:
                verdict = Verdict(
                    Nearness.UNKNOWN, f"It is in a note that may not be indexed: {error}"
                )
            text_search.saw(*found, verdict, path, found[0].line(found[1]))
        but.add(path)
        if text_search.read(0):
            yield text_search.bytes_read


def _garbled(path: Path) -> Verdict | None:
    if wide := wide_text(files.read_bytes(path) or b""):
        advice = f"No search can find it in {path.name}, because {wide}. Save it as UTF-8."
        return Verdict(Nearness.NOT_INDEXED, advice)
    return None


def _is_meant_for_the_prompt(file: Loaded) -> bool:
    left_out = file.reading.left_out if isinstance(file, PromptFile) else None
    return not left_out or left_out.state != "off"


def _paths(text_search: TextSearch, index: Index, install: Install, agent: Agent) -> Iterator[Path]:
    covered = []
    with suppress(Unreadable):  # the walk below names the folder
        covered = sorted(index.covered, reverse=True)
    others = {install.state_dir, *(other.workspace for other in install.agents)}
    memory = agent.workspace / "memory"
    linked = text_search.text_files(memory) if memory.is_symlink() else ()
    return chain(covered, linked, text_search.text_files(agent.workspace, but=others))
