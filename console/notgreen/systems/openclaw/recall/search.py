"""Asks a canary's question of OpenClaw's own memory search."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from notgreen.access import files
from notgreen.access.shapes import dig, shaped
from notgreen.config.recall import Canary
from notgreen.model.errors import Unreadable
from notgreen.model.fixes import FixFailed
from notgreen.model.pages import Page
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.agents import Agent
from notgreen.systems.openclaw.folders import find_profiles, main_state_dir
from notgreen.systems.openclaw.index.store import read_store
from notgreen.systems.openclaw.install import Install, load_install
from notgreen.systems.openclaw.program import OpenClaw, shown
from notgreen.text.wording import one_line
from notgreen.toolkit.recall.hits_page import TIMEOUT, hits_page
from notgreen.toolkit.recall.searching import Found, Hit, hits_wanted


class _Result(Struct, rename="camel"):
    path: str
    snippet: str = ""
    start_line: int = 1
    end_line: int = 0
    source: str = "memory"
    score: float | None = None


def search(scope: Scope, canary: Canary) -> Found:
    scope, install, agent = _whose(scope, canary)
    arguments = [*_arguments(agent, canary.ask), "--max-results", str(hits_wanted(canary))]
    return _ask(scope, install, arguments, canary.timeout, lambda hit: _text(hit, agent.workspace))


def search_page(scope: Scope, install: Install, agent: Agent, question: str) -> Page:
    """As many hits as the agent would get, and as much of each."""
    found = _ask(scope, install, _arguments(agent, question), TIMEOUT, lambda hit: hit.snippet)
    return hits_page(question, found, "The agent gets the start of each, and may then read on.")


def _arguments(agent: Agent, question: str) -> list[str]:
    return ["memory", "search", f"--query={question}", "--agent", agent.id, "--json"]


def _ask(
    scope: Scope,
    install: Install,
    arguments: list[str],
    timeout: float,
    text_of: Callable[[_Result], str],
) -> Found:
    command = shown(install, *arguments)
    try:
        reply = OpenClaw(scope, install).json(*arguments, timeout=timeout)
    except FixFailed as error:
        return Found(failure=str(error), command=command)
    if error_text := dig(reply, "error", "message") or dig(reply, "error"):
        return Found(failure=one_line(str(error_text)), command=command)
    results = shaped(dig(reply, "results"), list[_Result], "openclaw memory search")
    hits = [Hit(f"{each.path}:{each.start_line}", text_of(each), each.score) for each in results]
    return Found(hits=hits, failure=one_line(str(reply.get("warning") or "")), command=command)


def records(scope: Scope, canary: Canary) -> int:
    """The chunks of notes in the index."""
    return sum(file.chunks for file in read_store(*_whose(scope, canary)).files.values())


def _whose(scope: Scope, canary: Canary) -> tuple[Scope, Install, Agent]:
    state_dir = (
        find_profiles(scope).get(canary.profile) if canary.profile else main_state_dir(scope)
    )
    if state_dir is None:
        raise Unreadable(f"OpenClaw has no profile {canary.profile}")
    scope, install = load_install(scope, state_dir, canary.profile)
    return scope, install, _agent(install, canary.agent)


def _agent(install: Install, name: str) -> Agent:
    if not name:
        return install.default_agent
    for agent in install.agents:
        if agent.id == name.lower():
            return agent
    known = ", ".join(agent.id for agent in install.agents)
    raise Unreadable(f"OpenClaw has no agent {name}; it has {known}")


def _text(result: _Result, workspace: Path) -> str:
    """A snippet is only the start of a hit. The agent goes on to read the lines that it names."""
    lines: list[str] = []
    if result.source == "memory":
        with suppress(Unreadable):
            lines = (files.read_text(workspace / result.path) or "").split("\n")
    named = lines[max(result.start_line - 1, 0) : result.end_line]
    return "\n".join([result.path, result.snippet, *named])
