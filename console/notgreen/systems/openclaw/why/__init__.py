"""Follows a text through an agent's bootstrap files, notes, index and transcripts."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from notgreen.model.answers import Answer
from notgreen.model.errors import Absent, Unreadable
from notgreen.readings.calls import call
from notgreen.readings.scope import Scope
from notgreen.readings.searches import Memory, Search
from notgreen.systems.openclaw.agents import Agent
from notgreen.systems.openclaw.budgets.bootstrap import read_with_memory
from notgreen.systems.openclaw.folders import find_profiles, main_state_dir
from notgreen.systems.openclaw.install import Install, load_install
from notgreen.systems.openclaw.why.chats import search_chats
from notgreen.systems.openclaw.why.index import Index
from notgreen.systems.openclaw.why.notes import search_bootstrap, search_notes
from notgreen.toolkit.why.backups import search_edit_backups
from notgreen.toolkit.why.saving import Shape, memory_in, named_in
from notgreen.toolkit.why.text_search import Nearness, TextSearch, unsearchable

_IF_NOWHERE = (
    "It is in no workspace file, index or transcript. Write a rule into AGENTS.md, a fact about "
    "you into USER.md, and a decision into MEMORY.md."
)
_LESS_PRIVATE = (
    "some privacy, because group chats get {} too. MEMORY.md is not used, because an edit from "
    "outside would make OpenClaw stop loading it"
)
_INDEXED_CHAT = "Its transcript is indexed, so memory_search may find it."


def searches(scope: Scope, text: str) -> list[Search]:
    found = []
    for profile, folder in {"": main_state_dir(scope), **find_profiles(scope)}.items():
        own = replace(scope, place=f"{scope.place}.{profile}".strip("."))
        try:
            with suppress(Absent):
                own, install = load_install(own, folder, profile)
                found += [
                    Search(
                        owner=agent.id,
                        scope=own,
                        run=call(search, install, agent, text),
                        memories=call(memories, install, agent),
                    )
                    for agent in install.agents
                ]
        except Unreadable as error:
            found.append(Search(owner="", scope=own, run=call(unsearchable, str(error))))
    return found


def memories(scope: Scope, install: Install, agent: Agent) -> list[Memory]:
    bootstrap, name = read_with_memory(scope, install, agent)
    file, total = named_in(bootstrap.files, name), bootstrap.total
    most = file.used + total.cap - total.used if total else None  # or later files would be cut
    ask = partial(search, install=install, agent=agent)
    risk = "" if name.lower() == "memory.md" else _LESS_PRIVATE.format(name)
    return [memory_in(scope, file, ask, Shape(), most, risk)]


def search(scope: Scope, install: Install, agent: Agent, text: str) -> Iterator[int | list[Answer]]:
    text_search = TextSearch(text, agent.id)
    index = Index(text_search, scope, install, agent)
    in_bootstrap = search_bootstrap(text_search, scope, install, agent)
    if not text_search.has(Nearness.CUT):
        with text_search.part():
            yield from index.search_chunks()
        yield from search_notes(text_search, index, install, agent, in_bootstrap)
    if not text_search.has(Nearness.NOT_INDEXED):
        index.report_ghosts(of_notes=True)
    if not text_search.has(Nearness.NOT_INDEXED):
        aside = _INDEXED_CHAT if index.chunks else ""
        with text_search.part():
            yield from search_chats(text_search, scope, install, agent, aside)
    if not text_search.has(Nearness.PRUNED):
        index.report_ghosts(of_notes=False)
    search_edit_backups(text_search, scope)
    yield text_search.answers(_IF_NOWHERE)
