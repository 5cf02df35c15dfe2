"""Looks through an agent's bootstrap files, and the rest of its workspace."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from notgreen.model.probes import Unreadable
from notgreen.model.scope import Scope
from notgreen.systems.openclaw.agents import Agent
from notgreen.systems.openclaw.budgets.bootstrap import read_bootstrap
from notgreen.systems.openclaw.install import Install
from notgreen.systems.openclaw.why.index import Index
from notgreen.systems.prompt_files import Loaded, PromptFile
from notgreen.systems.why_hunt import Hunt, Reach, Steps, Verdict


def search_bootstrap(hunt: Hunt, scope: Scope, install: Install, agent: Agent) -> set[Path]:
    """Returns the files that it has dealt with."""
    with hunt.part():
        loaded = list(filter(_is_meant_for_the_prompt, read_bootstrap(scope, install, agent).files))
        hunt.in_prompt_files(loaded)
        return {Path(file.reading.path) for file in loaded if isinstance(file, PromptFile)}
    return set()


def search_notes(hunt: Hunt, index: Index, install: Install, agent: Agent, but: set[Path]) -> Steps:
    for path in _paths(hunt, index, install, agent):
        if hunt.has(Reach.SEARCHABLE):
            return
        if path not in but and (found := hunt.in_file(path)):
            try:
                verdict = index.verdict(path)
            except Unreadable as error:
                verdict = Verdict(Reach.UNKNOWN, f"It is in a note, but {error}")
            hunt.saw(*found, verdict, path, found[0].line(found[1]))
        but.add(path)
        if hunt.read(0):
            yield hunt.bytes_read


def _is_meant_for_the_prompt(file: Loaded) -> bool:
    left_out = file.reading.left_out if isinstance(file, PromptFile) else None
    return not left_out or left_out.state != "off"


def _paths(hunt: Hunt, index: Index, install: Install, agent: Agent) -> Iterator[Path]:
    covered = []
    with suppress(Unreadable):  # the walk below names the folder
        covered = sorted(index.covered, reverse=True)
    others = {install.state_dir, *(other.workspace for other in install.agents)}
    memory = agent.workspace / "memory"
    linked = hunt.text_files(memory) if memory.is_symlink() else ()
    return chain(covered, linked, hunt.text_files(agent.workspace, but=others))
