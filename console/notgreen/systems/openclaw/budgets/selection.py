"""Which of a workspace's files OpenClaw loads, and why it leaves the others out."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from notgreen.access import files
from notgreen.access.shapes import dig
from notgreen.readings.budgets import LeftOut
from notgreen.systems.openclaw.agents import Agent
from notgreen.systems.openclaw.budgets.records import Records
from notgreen.systems.openclaw.budgets.releases import Release
from notgreen.systems.openclaw.install import Install
from notgreen.systems.openclaw.program import shown
from notgreen.text.counting import JS_SPACE
from notgreen.toolkit.budgets.encodings import marked_encoding
from notgreen.toolkit.budgets.prompt_files import MAX_FILE_BYTES

_LARGEST_LOADED = 2 * 1024 * 1024
_BOILERPLATE = re.compile(r"<!--.*?-->|^\s*(#.*?|```\w*|[-*+]\s*(\[.?\])?)\s*$", re.M | re.S)


class Found(Struct):
    text: str | None
    """Without its trailing space. None for a file that is not there."""
    left_out: LeftOut | None
    raw: bytes


class Selection:
    def __init__(self, install: Install, agent: Agent, release: Release, records: Records) -> None:
        self._install, self._agent, self._release, self._records = install, agent, release, records
        self._present = {path.name for path in files.list_dir(agent.workspace)}
        self._expected = ""

    def expect_memory(self) -> str:
        """Names the file to which we may add a fact, and has it load as empty if it is not there.

        OpenClaw stops loading a file that the agent wrote, we edited, and the agent wrote again.
        """
        if "memory.md" in self._present and not self._retired("memory.md", ""):
            return "memory.md"
        names = ("MEMORY.md", "USER.md", "AGENTS.md")
        self._expected = next(name for name in names if name not in self._records.origins)
        self._present.add(self._expected)
        return self._expected

    def names(self) -> list[str]:
        """Paths in the workspace, in the order in which the total is spent."""
        optional = {"MEMORY.md", "USER.md"} if self._release.reworked else {"MEMORY.md"}
        names = [name for name in self._release.order if name not in optional - self._present]
        others = [name for name in ("memory.md", *self._release.retired) if name in self._present]
        return list(dict.fromkeys([*names, *others, *self._extra_names()]))

    def load(self, name: str) -> Found:
        path = self._agent.workspace / name
        raw = files.read_bytes(path, MAX_FILE_BYTES)
        if raw is None and name == self._expected:
            return Found("", self._switched_off(name), b"")
        text = None if raw is None else raw.decode("utf-8", "replace").rstrip(JS_SPACE)
        written = (raw or b"").decode(marked_encoding(raw or b"") or "utf-8-sig", "replace")
        left_out = self._switched_off(name) or self._retired(name, written)
        if text is not None:
            left_out = left_out or self._refused(path) or self._distrusted(name)
        return Found(text, left_out, raw or b"")

    def _extra_names(self) -> Iterator[str]:
        hooks = dig(self._install.settings, "hooks", "internal")
        hook = dig(hooks, "entries", "bootstrap-extra-files")
        if False in (dig(hooks, "enabled"), dig(hook, "enabled")):
            return
        workspace = self._agent.workspace
        for pattern in dig(hook, "paths") or dig(hook, "patterns") or dig(hook, "files") or ():
            relative = Path(str(pattern).strip())
            if relative.parts and not relative.is_absolute() and ".." not in relative.parts:
                for path in sorted(workspace.glob(str(relative))):
                    if path.name in self._release.order:
                        yield str(path.relative_to(workspace))

    def _switched_off(self, name: str) -> LeftOut | None:
        if self._agent.settings.get("contextInjection") == "never":
            return LeftOut("off", 'This file is not loaded, because contextInjection is "never".')
        if name == "BOOTSTRAP.md" and self._records.set_up:
            return LeftOut("off", "This file is no longer loaded, because the first run is over.")
        if name == "HEARTBEAT.md" and not self._release.reworked and self._heartbeat_is_off():
            return LeftOut("off", "This file is not loaded, because the heartbeat is off.")
        return None

    def _heartbeat_is_off(self) -> bool:
        """Only the default agent loses the file for it."""
        agent, heartbeat = self._agent, self._agent.settings.get("heartbeat")
        chosen = [each.id for each in self._install.agents if each.entry.get("heartbeat")]
        every = dig(heartbeat, "every")
        return agent.default and (
            (bool(chosen) and agent.id not in chosen)
            or dig(heartbeat, "includeSystemPromptSection") is False
            or (every is not None and not re.search("[1-9]", str(every)))
        )

    def _retired(self, name: str, text: str) -> LeftOut | None:
        if name == "memory.md":
            if self._release.takes_lowercase_memory and "MEMORY.md" not in self._present:
                return None
            remedy = "Move its text into MEMORY.md, in capitals."
        elif name in self._release.retired:
            where = "AGENTS.md, which must have room" if name == "TOOLS.md" else "the heartbeat job"
            remedy = f"OpenClaw's doctor can move the text into {where}."
        else:
            return None
        if not _BOILERPLATE.sub("", text).strip():
            return LeftOut("off", "This file is not loaded, but it holds only headings.")
        snippet = "" if name == "memory.md" else shown(self._install, "doctor", "--fix")
        return LeftOut("unused", "This release of OpenClaw never loads this file.", remedy, snippet)

    def _refused(self, path: Path) -> LeftOut | None:
        status, real = path.stat(), path.resolve()
        if status.st_size > _LARGEST_LOADED:
            reason = "OpenClaw will not open this file, because it is over 2 MiB."
            return LeftOut("unreadable", reason, "Move most of it into notes under memory/.")
        outside = not real.is_relative_to(self._agent.workspace.resolve())
        if outside or (path.is_symlink() and self._release.reworked):
            kind = "symbolic link"
        elif status.st_nlink > 1:
            kind = "hard link"
        else:
            return None
        copy = f"{path}.new"
        steps = (["cp", str(path), copy], ["mv", copy, str(path)])
        snippet = " && ".join(map(shlex.join, steps))
        remedy = "Replace the link with a copy."
        reason = f"OpenClaw will not open this file, because it is a {kind}."
        return LeftOut("unreadable", reason, remedy, snippet)

    def _distrusted(self, name: str) -> LeftOut | None:
        if self._records.origins.get(name) != "untrusted":
            return None
        return LeftOut(
            "blocked",
            "OpenClaw has marked this file untrusted, so the model sees none of it.",
            "The agent wrote to it after reading outside content, or after it was edited by hand. "
            "OpenClaw keeps that mark until the agent itself deletes the file. Review the text, "
            "and move what must be in every prompt into AGENTS.md.",
        )
