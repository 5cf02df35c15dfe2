"""Finds the files and the skills in the system text that Hermes stored for a session."""

import re

from notgreen.model.pages import Part
from notgreen.toolkit.budgets.prompt_files import PromptFile
from notgreen.toolkit.prompts import parts
from notgreen.toolkit.prompts.files import absent_file, recorded_file

_NEXT = r"(?=\n+═{20,}\n(?:MEMORY|USER PROFILE) \(|\n\nConversation started: |\Z)"
_FILES = {
    "SOUL.md": re.compile(r"\A(?P<text>.*?)(?=\n\nYou run on Hermes Agent)", re.DOTALL),
    "": re.compile(
        r"context files have been loaded and should be followed:\n\n(?:## (?P<name>[^\n]+)\n\n)?"
        rf"(?P<text>.*?){_NEXT}",
        re.DOTALL,
    ),
    "MEMORY.md": re.compile(rf"\nMEMORY \([^\n]*\n═{{20,}}\n(?P<text>.*?){_NEXT}", re.DOTALL),
    "USER.md": re.compile(rf"\nUSER PROFILE \([^\n]*\n═{{20,}}\n(?P<text>.*?){_NEXT}", re.DOTALL),
}
"""The project's file has no fixed name."""
_SKILLS = re.compile(r"<available_skills>\n(.*?)</available_skills>", re.DOTALL)
_BLOCKED = re.compile(r"^\[BLOCKED: (\S+) ", re.MULTILINE)
_CUT = re.compile(r"^\[\.\.\.truncated \S+: kept ", re.MULTILINE)
_NOT_IN_A_TASK = "Jobs and sub-agents get fewer files."
_FROZEN = "Hermes reads it once, when a session starts. Type /new in the chat to load it again."


def split_system_text(
    text: str, today: dict[str, PromptFile], began: float, is_task: bool
) -> list[Part]:
    found: list[Part] = []
    absent = dict(today)
    for name, pattern in _FILES.items():
        match = pattern.search(text)
        if not match or (name == "SOUL.md" and name not in today):  # then it is Hermes's own
            continue
        got, blocked = match["text"], _BLOCKED.search(match["text"])
        name = name or match["name"] or (blocked[1] if blocked else "The project's instructions")
        file = absent.pop(name.rpartition("/")[2], None)
        part = recorded_file(name, got, bool(blocked or _CUT.search(got)), file, began)
        if blocked:
            part.status = (
                "withheld" if blocked.start() == 0 and "\n" not in got else "part withheld"
            )
        if part.status == "older copy":
            part.note = f"{part.note} {_FROZEN}"
        found.append(part)
        text = text[: match.start("text")] + text[match.end("text") :]
    for name, file in absent.items():
        if (got := file.text.strip()) and f"\n{got}\n" in f"\n{text}\n":  # under other headings
            found.append(recorded_file(name, got, False, file, began))
            text = text.replace(got, "", 1)
        elif got:
            found.append(absent_file(file, began, _NOT_IN_A_TASK * is_task))
    skills = []
    if listing := _SKILLS.search(text):
        for line in re.findall(r"^ +- .*\n", listing[1], re.MULTILINE):
            skills.append(parts.text_part(line.strip()[2:].partition(": ")[0], line))
            text = text.replace(line, "", 1)
    own = parts.text_part(parts.SYSTEM_TEXT, text, "Without the files and skills listed below.")
    return [own, *found, parts.group(parts.SKILLS, skills, "skill", parts.SKILLS_NOTE)]
