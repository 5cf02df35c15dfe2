"""What a console of the first release can take. It drops a host that sends it anything else."""

import shlex

import msgspec
from msgspec.structs import replace

from notgreen.fleet.tolerant import as_lines
from notgreen.model.answers import WhyReply
from notgreen.model.evidence import Attempts, Block, Calendar, Lines, Pairs, Table
from notgreen.model.findings import Finding, Source
from notgreen.model.fixes import Preview
from notgreen.model.panes import Pane, spec_of

PANES = ("units", "jobs", "mounts", "budgets", "index", "sessions", "models", "recall", "upkeep")
FIXES = frozenset(
    {"restart", "disable", "compact", "rebootstrap", "unpin", "reindex", "run", "repair"}
    | {"remount", "tidy"}
)
OPTIONS = frozenset({"max_lines", "content", "force", "channel", "to", "no_deliver", "undo"})
DIAGNOSES = frozenset(
    {"never-written", "only-in-chat", "compacted-away", "pruned", "cut", "refused"}
    | {"not-indexed", "searchable", "in-prompt", "unknown"}
)
_BLOCKS = (Pairs, Table, Lines, Attempts, Calendar)
_FOR_LATER_PANES = "upkeep"


def finding(row: Finding) -> Finding:
    """It keeps its id and its verdict, so a failure still counts and can be acknowledged."""
    if row.pane not in PANES:
        subject = f"{spec_of(row.pane).title}: {row.subject}"
        row = replace(row, pane=_FOR_LATER_PANES, subject=subject)
    evidence = replace(row.evidence, blocks=_blocks(row.evidence.blocks))
    if later := [fix for fix in row.fixes if fix not in FIXES]:
        commands = [shlex.join(["notgreen", "fix", row.id, fix]) for fix in later]
        evidence.blocks.append(Lines("This console is too old for these; on the host", commands))
    return replace(row, evidence=evidence, fixes=[fix for fix in row.fixes if fix in FIXES])


def source(read: Source) -> Source:
    return replace(read, panes=tuple(panes(read.panes)))


def panes(names: list[Pane] | tuple[Pane, ...]) -> list[Pane]:
    return list(dict.fromkeys(name if name in PANES else _FOR_LATER_PANES for name in names))


def reply(value: object) -> object:
    if isinstance(value, Preview):
        options = [name for name in value.options if name in OPTIONS]
        return replace(value, blocks=_blocks(value.blocks), options=options)
    if isinstance(value, WhyReply):
        answers = [
            one if one.diagnosis in DIAGNOSES else replace(one, diagnosis="unknown")
            for one in value.answers
        ]
        return replace(value, answers=answers)
    return value


def _blocks(blocks: list[Block]) -> list[Block]:
    return [one if type(one) in _BLOCKS else as_lines(msgspec.to_builtins(one)) for one in blocks]
