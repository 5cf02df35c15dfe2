"""The Read view of Claude Code: its latest session's last request, as parts."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from notgreen.access.shapes import dig, section
from notgreen.model.errors import Absent
from notgreen.model.pages import Page, Part
from notgreen.readings.scope import Scope
from notgreen.systems.claude_code.auto_memory import (
    CUT_NOTICE,
    project_memories,
    read_memories,
    shared_memory,
)
from notgreen.systems.claude_code.install import USER, Install, load_install, owner_of_slug
from notgreen.systems.claude_code.instructions import read_instructions
from notgreen.systems.claude_code.prompt.context import Context, shared_context
from notgreen.systems.claude_code.prompt.last_request import Request, Row, last_request
from notgreen.systems.claude_code.prompt.messages import Messages, listed
from notgreen.systems.claude_code.prompt.projects import Project, find_projects
from notgreen.toolkit.budgets.prompt_files import PromptFile
from notgreen.toolkit.jobs.schedules import parse_time
from notgreen.toolkit.prompts import parts
from notgreen.toolkit.prompts.files import absent_file, expected_file, readable, recorded_file
from notgreen.toolkit.prompts.page import Prompt, prompt_page
from notgreen.toolkit.spend.events import amount

_COUNTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_CLAUDE_MEM = re.compile(r"^# \[.*\] recent context", re.MULTILINE)
_HOOK_CUT = "<persisted-output>"
_NO_COPY = "This session kept no copy of its requests."
_OTHER_PROJECTS = "For another project, open this view from one of its files in Budgets."


def read_project_prompt(scope: Scope, folder: str) -> Page:
    return read_prompt(scope, load_install(scope), folder)


def read_prompt(scope: Scope, install: Install, folder: str = "") -> Page:
    """Of the latest session that began in `folder`, or anywhere."""
    found = find_projects(scope, install)
    projects = [each for group in found.by_mount.values() for each in group.projects]
    if not projects and found.latest:  # it does not say in which folder it began
        projects = [Project(owner_of_slug(found.latest[0].parent.name), "", found.latest)]
    sessions = [
        (path, project)
        for project in projects
        for path in project.transcripts
        if folder in ("", project.stored)
    ]
    for path, project in sorted(sessions, key=lambda each: -each[0].stat().st_mtime):
        if request := last_request(path):
            prompt = _prompt(scope, install, project, request, path)
            prompt.notes += [_OTHER_PROJECTS] * (not folder and len(projects) > 1)
            return prompt_page(prompt)
    raise Absent(f"No session of Claude Code{f' in {folder}' * bool(folder)} has had an answer.")


def _prompt(scope: Scope, install: Install, project: Project, sent: Request, path: Path) -> Prompt:
    messages, at = Messages(sent), parse_time(sent.reply.get("timestamp"))
    today = _files_today(scope, install, project)
    found = [
        _system_text(sent.shape),
        *_files(scope, sent, messages, today, project.stored),
        *_hooks(sent, messages),
        _skills(sent, messages),
        _tools(sent.shape),
        *messages.rest(),
    ]
    return Prompt(
        session=f"the latest session of {project.owner}",
        source=str(path),
        parts=found,
        at=at,
        model=str(dig(sent.reply, "message", "model") or ""),
        tokens=int(sum(amount(dig(sent.reply, "message", "usage", key)) for key in _COUNTS)),
        notes=[f"The transcript lacks {sent.lost:,} of its messages."] * bool(sent.lost),
    )


def _files_today(scope: Scope, install: Install, project: Project) -> dict[Path, PromptFile]:
    shared, own = shared_context(scope, install, []), Context(scope, install, project)
    stores = [] if project.stored else [path.parent for path in project.transcripts]
    memories = [*shared_memory(shared), *project_memories(shared, [own], stores)]
    loaded = [*read_instructions([shared, own]).files, *read_memories(memories)]
    return {Path(file.reading.path): file for file in readable(loaded)}


def _system_text(shape: Row | None) -> Part:
    if shape is None:
        return parts.not_recorded(parts.SYSTEM_TEXT, _NO_COPY)
    texts = [str(dig(block, "text") or "") for block in listed(shape.get("system"))]
    return parts.text_part(parts.SYSTEM_TEXT, "".join(texts))


def _tools(shape: Row | None) -> Part:
    if shape is None:
        return parts.not_recorded(parts.TOOLS, _NO_COPY)
    tools = [
        parts.tool(str(dig(tool, "name")), dig(tool, "description"), dig(tool, "input_schema"))
        for tool in listed(shape.get("tools"))
        if not dig(tool, "defer_loading")
    ]
    note = "Tools that load only when they are searched for are left out."
    return parts.group(parts.TOOLS, parts.largest_first(tools), "tool", note)


def _attachments(sent: Request, *kinds: str) -> Iterator[tuple[Row, float | None]]:
    for row in sent.earlier:
        if dig(row, "attachment", "type") in kinds:
            yield row["attachment"], parse_time(row.get("timestamp"))


def _files(
    scope: Scope, sent: Request, messages: Messages, today: dict[Path, PromptFile], folder: str
) -> Iterator[Part]:
    """A file that changed during the session is sent again, and the model then has both."""
    records = [
        (str(dig(file, "path")), str(dig(file, "content") or ""), at)
        for each, at in _attachments(sent, "instructions", "nested_memory")
        for file in listed(each.get("files")) or [section(each, "content")]
        if dig(file, "path")
    ]
    if sent.messages is None and not any(_attachments(sent, "instructions")):
        yield from map(expected_file, today.values())
    copies = Counter(path for path, _, _ in records)
    for path, content, at in records:
        text, notice, _ = content.partition(CUT_NOTICE)
        quoted = "\n".join(f"> {line}" for line in text.split("\n"))
        taken = messages.take(text, after=path) or messages.take(quoted, after=path)
        copies[path] -= 1
        if copies[path] and not taken:
            continue
        file = None if copies[path] else today.get(scope.locate(path))
        part = recorded_file(_short(path, folder, file), taken or text, bool(notice), file, at)
        if copies[path]:
            part.status, part.verdict = "earlier copy", "idle"
        yield part
    began = next((at for _, _, at in records), parse_time(sent.reply.get("timestamp")))
    loaded = {scope.locate(path) for path in copies}
    for place, file in today.items():
        if place not in loaded and (records or sent.messages is not None):
            part = absent_file(file, began)
            if messages.mentions(f"Contents of {place}"):
                part = Part(name="", status="sent", size=0, note="Its text is among the reminders.")
            part.name = _short(str(place), folder and str(scope.locate(folder)), file)
            yield part


def _short(path: str, folder: str, file: PromptFile | None) -> str:
    if file and file.reading.owner == USER:
        return f"your own {file.reading.subject}"
    if folder and Path(path).is_relative_to(folder):
        return str(Path(path).relative_to(folder))
    return "MEMORY.md" if Path(path).name == "MEMORY.md" else path


def _hooks(sent: Request, messages: Messages) -> Iterator[Part]:
    others = []
    for each, _ in _attachments(sent, "hook_additional_context", "hook_success"):
        content = each.get("content")
        for text in listed(content) or [content]:
            if not isinstance(text, str) or not messages.take(text):
                continue
            part = parts.text_part(str(each.get("hookName")), text)
            if _HOOK_CUT in text:
                part.status, part.verdict = "cut", "warn"
                part.note = "Of a hook's output over 10,000 characters, the model gets the start."
            if _CLAUDE_MEM.search(text):
                part.name = "claude-mem's start-up context"
                part.status, part.verdict = part.status or "whole", "warn" if part.status else "ok"
                yield part
            else:
                others.append(part)
    yield parts.group("Added by hooks", others, "text")


def _skills(sent: Request, messages: Messages) -> Part:
    skills = []
    for each, _ in _attachments(sent, "skill_listing"):
        if text := messages.take(str(each.get("content") or "")):
            entries = re.split(r"(?<=\n)(?=- \S+(?::\s|\n|$))", text)
            skills += [parts.text_part(_skill_name(one), one) for one in entries]
    return parts.group(parts.SKILLS, skills, "skill", parts.SKILLS_NOTE)


def _skill_name(entry: str) -> str:
    return entry.removeprefix("- ").partition("\n")[0].partition(": ")[0]
