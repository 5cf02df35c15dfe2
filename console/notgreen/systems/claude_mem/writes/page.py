"""Says of each prompt and tool call what it became, or why it became nothing."""

from collections import Counter
from fnmatch import fnmatchcase
from pathlib import Path

from notgreen.access import files
from notgreen.access.sqlite import database
from notgreen.model.errors import Absent
from notgreen.model.pages import Page, Part
from notgreen.readings.scope import Scope
from notgreen.systems.claude_mem.install import Install
from notgreen.systems.claude_mem.writes.observer import ObserverLog
from notgreen.systems.claude_mem.writes.stored import (
    MOST_CALLS,
    MOST_TURNS,
    Kept,
    ToolCall,
    Turn,
    calls_listed_since,
    installed_at,
    stored_turns,
)
from notgreen.systems.claude_mem.writes.transcripts import WITHHELD, with_transcripts
from notgreen.text.wording import count, local_time, one_line, sentence
from notgreen.toolkit.writes import Fate, part_of, tally

_SKIP_TOOLS = "CLAUDE_MEM_SKIP_TOOLS"
_EXCLUDED_PROJECTS = "CLAUDE_MEM_EXCLUDED_PROJECTS"
_TELLING_ARGUMENTS = ("file_path", "command", "pattern", "url", "query", "description")
"""Any other could be a password, which is masked only beside its name."""
_NO_REASON = "The records do not show why."


def read_writes(scope: Scope, install: Install) -> Page:
    if not files.exists(install.database):
        raise Absent(f"claude-mem has stored nothing yet: there is no {install.database}.")
    with database(install.database) as db:
        stored, listed_since = stored_turns(db), calls_listed_since(db)
        began = installed_at(db)
    turns = [turn for turn in with_transcripts(install, stored) if turn.received or turn.at > began]
    turns = sorted(turns, key=lambda turn: -turn.at)[:MOST_TURNS]
    log = ObserverLog(install, since=turns[-1].at if turns else float("inf"))
    parts = list(map(_Judge(scope, install, log, listed_since).turn, turns))
    first = f"The latest {count(len(parts), 'prompt')}: {tally(parts)}."
    notes = [first, "Open one to see its tool calls."] if parts else ["No prompt is on record."]
    if log.problem:
        notes.append(f"Its log, which holds most reasons, cannot be read: {log.problem}")
    return Page(
        title="What claude-mem kept, and why not",
        notes=notes,
        source=f"{install.database}, its log and Claude Code's transcripts",
        parts=parts,
    )


class _Judge:
    def __init__(self, scope: Scope, install: Install, log: ObserverLog, listed_since: float):
        self._scope, self._install = scope, install
        self._log, self._listed_since = log, listed_since

    def turn(self, turn: Turn) -> Part:
        missed = None if turn.received else self._why_missed(turn)
        calls = sorted(turn.calls, key=lambda call: call.at)[:MOST_CALLS]
        fates = [missed or self._call_fate(turn, call) for call in calls]
        linked = [call.observation for call in calls if call.observation]
        others = [kept for kept in turn.kept if kept not in linked]
        name = f"{local_time(turn.at)[5:]} {turn.project}: {one_line(turn.prompt, 80)}"
        part = part_of(name, missed or _turn_fate(turn, fates, [*linked, *others]), turn.prompt)
        part.parts = [*map(_call_part, calls, fates), *map(_kept_part, others)]
        if len(calls) == MOST_CALLS:
            part.note += f" Only its first {MOST_CALLS} calls are shown."
        return part

    def _why_missed(self, turn: Turn) -> Fate:
        if turn.prompt == WITHHELD:
            return Fate("private", "idle", "All of the prompt is marked <private>.", False)
        if turn.folder in self._log.excluded:
            note = f"claude-mem's log says that {turn.folder} is excluded. "
            return Fate("excluded project", "idle", f"{note}The setting is {_EXCLUDED_PROJECTS}.")
        folder = str(self._scope.locate(turn.folder))
        for pattern in self._listed(_EXCLUDED_PROJECTS):
            whole = str(self._scope.locate(pattern)) if pattern[0] in "~/" else pattern
            if fnmatchcase(folder, whole) or fnmatchcase(Path(folder).name, pattern):
                note = f"{turn.folder} matches {pattern}, which is in {_EXCLUDED_PROJECTS} now."
                return Fate("excluded project", "idle", note, recorded=False)
        note = f"Claude Code has this prompt and claude-mem does not. {_NO_REASON} "
        note += "The plugin may have been off there, or its worker down."
        return Fate("never arrived", "warn", note, recorded=False)

    def _call_fate(self, turn: Turn, call: ToolCall) -> Fate:
        if call.observation:
            return _fate_of(call.observation, "It became")
        if call.became:
            note = f"It became observation {call.became}, which is no longer stored."
            return Fate("deleted since", "idle", note)
        return self._why_unobserved(turn, call) if call.received else self._why_unlisted(turn, call)

    def _why_unobserved(self, turn: Turn, call: ToolCall) -> Fate:
        queued = self._log.queued(turn.number, call.tool, call.at)
        if queued and (fate := queued.fate):
            doubt = " Other calls waited with it, so that may be about one of them."
            return Fate(fate.status, fate.verdict, fate.note + doubt * queued.doubtful, False)
        if queued and not queued.settled:
            note = "It was queued for the observer, and the log shows no answer yet."
            return Fate("no answer yet", "unknown", note, recorded=False)
        note = f"claude-mem received it, but it became no observation. {_NO_REASON}"
        return Fate("reason not known", "unknown", note)

    def _why_unlisted(self, turn: Turn, call: ToolCall) -> Fate:
        if call.tool in self._listed(_SKIP_TOOLS):
            note = f"claude-mem ignores {call.tool}, which is in {_SKIP_TOOLS}."
            return Fate("skipped tool", "idle", note, recorded=False)
        if call.failed:
            note = "The call failed, and claude-mem hears only of calls that succeed."
            return Fate("call failed", "idle", note, recorded=False)
        searches_memory = call.tool.startswith("mcp__") and "mem" in call.tool
        if turn.at < self._listed_since or searches_memory:
            note = "claude-mem did not record whether this call became an observation."
            return Fate("not recorded", "idle", note)
        note = f"Claude Code has this call and claude-mem does not. {_NO_REASON}"
        return Fate("never arrived", "warn", note, recorded=False)

    def _listed(self, setting: str) -> list[str]:
        named = self._install.settings.get(setting, "").split(",")
        return [name.strip() for name in named if name.strip()]


def _turn_fate(turn: Turn, fates: list[Fate], kept: list[Kept]) -> Fate:
    """One that kept nothing takes the reason of its worst call."""
    made = Counter(noun for noun, _ in {(each.noun, each.id) for each in kept if each.text})
    plurals = {"summary": "summaries"}
    became = " and ".join(count(made[noun], noun, plurals.get(noun, "")) for noun in sorted(made))
    order = ("fail", "warn", "unknown", "idle", "ok")
    worst = min(fates, key=lambda fate: order.index(fate.verdict), default=None)
    if made["observation"]:
        note = f'"{next(_title(each) for each in kept if each.text)}"'
        note += f" It became {became}." * (made.total() > 1)
        note += f" Its tool calls: {tally(fates)}." * (len(fates) > 1)
        if worst and worst.verdict in ("fail", "warn", "unknown"):
            return Fate("partly kept", "warn", note)
        return Fate("kept", "ok", note)
    only = f" It became {became}, but no observation." if became else ""
    if worst and worst.status != "not recorded":
        return Fate(worst.status, worst.verdict, worst.note + only, worst.recorded)
    if turn.in_transcript and not fates:
        note = f"Observations are made from tool calls, and it had none.{only}"
        return Fate("no tool call", "idle", note, recorded=False)
    return Fate(
        "reason not known", "unknown", f"{only or 'It became no observation.'} {_NO_REASON}".strip()
    )


def _fate_of(kept: Kept, became: str) -> Fate:
    if kept.text:
        return Fate("kept", "ok", f'"{_title(kept)}" {became} {kept.noun} {kept.id}.')
    return Fate("empty", "warn", f"{became} {kept.noun} {kept.id}, which holds no text.")


def _title(kept: Kept) -> str:
    return sentence(one_line(kept.text.partition("\n")[0], 120))


def _call_part(call: ToolCall, fate: Fate) -> Part:
    asked = "\n".join(f"{name}: {value}" for name, value in call.arguments.items())
    about = next(filter(None, map(call.arguments.get, _TELLING_ARGUMENTS)), "")
    name = f"{call.tool} {one_line(about, 200)}".rstrip()
    if call.observation:
        asked = f"{call.observation.text}\n\nFrom this call of {call.tool}:\n{asked}"
    return part_of(name, fate, asked)


def _kept_part(kept: Kept) -> Part:
    fate = _fate_of(kept, "The prompt as a whole became")
    return part_of(f"{kept.noun.capitalize()} {kept.id}", fate, kept.text)
