"""A session's last prompt, as parts."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from notgreen.access.shapes import dig
from notgreen.model.errors import Absent, Unreadable
from notgreen.model.pages import Page, Part
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.agents import Agent
from notgreen.systems.openclaw.budgets.bootstrap import read_bootstrap
from notgreen.systems.openclaw.install import Install, load_install
from notgreen.systems.openclaw.prompt.conversation import conversation
from notgreen.systems.openclaw.prompt.record import Recorded, Report, compiled, skills_text
from notgreen.systems.openclaw.sessions import lifetime
from notgreen.systems.openclaw.sessions.entries import Entry, read_entries, read_entries_as
from notgreen.systems.openclaw.sessions.reading import belongs_to_another
from notgreen.systems.openclaw.sessions.store import Store, open_store
from notgreen.systems.openclaw.sessions.transcripts import current_transcript
from notgreen.toolkit.budgets.prompt_files import PromptFile, chars_within
from notgreen.toolkit.jobs.schedules import parse_time
from notgreen.toolkit.prompts import files, parts
from notgreen.toolkit.prompts.page import Prompt, prompt_page
from notgreen.toolkit.spend.events import amount

_COUNTS = ("input", "cacheRead", "cacheWrite")
_SKILL = re.compile(r"<skill>\s*<name>\s*(.*?)\s*</name>.*?</skill>", re.DOTALL)
_NEXT_SECTION = re.compile(r"\n+(#|<!--)")
_NO_REPORT = "OpenClaw has stored no report of this prompt."
_OWN_WORDS = "OpenClaw's own instructions, without the files and skills listed below."
_ONLY_ITS_SIZE = "It kept only their size."
_NOT_IN_THIS_KIND = "OpenClaw did not load it for this session. Jobs and groups get fewer files."


def read_session_prompt(scope: Scope, state_dir: Path, profile: str, name: str, key: str) -> Page:
    """A store can have thousands of rows, so they name their install instead of holding it."""
    scope, install = load_install(scope, state_dir, profile)
    if agent := next((each for each in install.agents if each.id == name), None):
        return read_prompt(scope, install, agent, key)
    raise Absent(f"The agent {name} is no longer in {install.config_path}.")


def read_prompt(scope: Scope, install: Install, agent: Agent, key: str = "") -> Page:
    """Of that session, or of the agent's latest chat."""
    with open_store(scope, install, agent) as store:
        for name, entry in _candidates(install, store, key):
            transcript = current_transcript(store, name, entry)
            if transcript and (said := conversation(store, transcript)):
                break
        else:
            raise Absent("No prompt has been sent here yet.")
        recorded = read_entries_as(store, Recorded)[name]
        if isinstance(recorded, Unreadable):
            raise recorded
        report, today = recorded.system_prompt_report, _files_today(scope, install, agent)
        if report and report.system_prompt:
            copy = compiled(store, transcript, report.generated_at / 1000)
            fixed = _reported(report, copy, skills_text(store, recorded), today)
        else:
            fixed = [
                parts.not_recorded(parts.SYSTEM_TEXT, _NO_REPORT),
                *map(files.expected_file, today.values()),
                parts.not_recorded(parts.TOOLS, _NO_REPORT),
            ]
    message = said.reply["message"]
    failed = message.get("stopReason") in ("error", "aborted")
    prompt = Prompt(
        session=name,
        source=str(store.path),
        parts=[*fixed, *said.parts],
        at=parse_time(said.reply.get("timestamp")),
        model=f"{message['provider']}/{message['model']}",
        tokens=int(sum(amount(dig(message, "usage", count)) for count in _COUNTS)),
        notes=[*["The model did not answer it."] * failed, *[said.note] * bool(said.note)],
    )
    return prompt_page(prompt)


def _candidates(install: Install, store: Store, key: str) -> list[tuple[str, Entry]]:
    entries = read_entries(store)
    if isinstance(error := entries.get(key), Unreadable):
        raise error
    own = [
        (name, entry)
        for name, entry in entries.items()
        if isinstance(entry, Entry)
        and key in ("", name)
        and not belongs_to_another(install, store, name)
    ]
    own.sort(key=lambda each: -(each[1].updated_at or 0))
    return sorted(own, key=lambda each: lifetime.kind_of(each[0]) in ("cron", "subagent"))


def _files_today(scope: Scope, install: Install, agent: Agent) -> dict[str, PromptFile]:
    """Budgets reports a workspace that cannot be read."""
    with suppress(Absent, Unreadable):
        loaded = read_bootstrap(scope, install, agent).files
        return {file.reading.subject: file for file in files.readable(loaded)}
    return {}


def _reported(
    report: Report, copy: dict[str, Any], skills: str, today: dict[str, PromptFile]
) -> list[Part]:
    size, text = report.system_prompt.chars if report.system_prompt else 0, copy.get("systemPrompt")
    text = text if isinstance(text, str) else ""
    within = [*_files(report, text, today), _skills(report, text or skills)]
    own = Part(name=parts.SYSTEM_TEXT, note=f"{_OWN_WORDS} {_ONLY_ITS_SIZE * (not text)}".strip())
    own.size = max(size - sum(part.size or 0 for part in within), 0)
    own.text = _SKILL.sub("", text)
    for file in report.injected_workspace_files:
        if got := _text_of(file.path, file.injected_chars, text):
            own.text = own.text.replace(f"## {file.path}\n{got}", f"## {file.path}\n", 1)
    added = Part(name="Added to this turn", note="What OpenClaw tells the model about the message.")
    added.size = report.current_turn.runtime_context_chars if report.current_turn else 0
    return [own, *within, _tools(report, copy), added]


def _files(report: Report, text: str, today: dict[str, PromptFile]) -> Iterator[Part]:
    at, others = report.generated_at / 1000, dict(today)
    for file in report.injected_workspace_files:
        if file.missing:
            continue
        name = file.path.removeprefix(f"{report.workspace_dir}/") or file.name
        size, full_size, now = file.injected_chars, file.raw_chars or 0, others.pop(name, None)
        if size is None:
            yield parts.not_recorded(name, "OpenClaw does not know how much of it was loaded.")
        elif got := _text_of(file.path, size, text):
            yield files.recorded_file(name, got, size < full_size, now, at)
        else:
            yield files.measured_file(name, size, full_size, now, at)
    yield from (files.absent_file(file, at, _NOT_IN_THIS_KIND) for file in others.values())


def _text_of(path: str, size: int | None, system_text: str) -> str:
    """Nothing if it does not end where it should, as when OpenClaw has masked a secret in it."""
    rest = system_text.partition(f"\n## {path}\n")[2]
    end = chars_within(rest, max(size or 0, 0))
    return rest[:end] if _NEXT_SECTION.match(rest, end) else ""


def _skills(report: Report, text: str) -> Part:
    texts = {block[1]: block[0] for block in _SKILL.finditer(text)}
    skills = [
        Part(name=skill.name, size=skill.block_chars, text=texts.get(skill.name, ""))
        for skill in (report.skills.entries if report.skills else [])
    ]
    return parts.group(parts.SKILLS, skills, "skill", parts.SKILLS_NOTE)


def _tools(report: Report, copy: dict[str, Any]) -> Part:
    copies = (copy.get(key) for key in ("tools", "providerVisibleTools"))
    said = {
        str(dig(tool, "name")): str(dig(tool, "description") or "")
        for copied in copies
        if isinstance(copied, list)
        for tool in copied
    }
    tools = [
        Part(
            name=tool.name,
            size=tool.summary_chars + tool.schema_chars,
            note=f"The description of its arguments takes {tool.schema_chars:,} of these.",
            text=said.get(tool.name, ""),
        )
        for tool in (report.tools.entries if report.tools else [])
    ]
    return parts.group(parts.TOOLS, parts.largest_first(tools), "tool")
