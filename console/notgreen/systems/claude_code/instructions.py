"""CLAUDE.md, rules and imports. They load whole, with a warning when they are large."""

import os
from collections.abc import Iterator

from msgspec import Struct

from notgreen.readings.base import finding_id
from notgreen.readings.budgets import BudgetFile, BudgetTotal, Share
from notgreen.readings.calls import call
from notgreen.systems.claude_code.install import SYSTEM, USER, owner_of_slug, slug_of
from notgreen.systems.claude_code.prompt.context import Context
from notgreen.systems.claude_code.prompt.selection import SHARED_KINDS, Source, select
from notgreen.text.counting import MARKDOWN, measure
from notgreen.text.markdown import asides
from notgreen.toolkit.budgets.editing import Editable, EditBudget
from notgreen.toolkit.budgets.encodings import with_encoding_checked
from notgreen.toolkit.budgets.prompt_files import Loaded, PromptFile, unjudged, whole

COUNTED = "characters as JavaScript counts them, without front matter and comments"
_NAMED = 5


class Instructions(Struct):
    files: list[Loaded]
    totals: list[BudgetTotal]


class _Row(Struct):
    """A file in a parent folder has one row, however many projects load it."""

    source: Source
    context: Context
    owner: str
    subject: str
    seen_by: list[str] = []
    not_seen_by: list[str] = []


def read_instructions(contexts: list[Context]) -> Instructions:
    """A project comes before those inside it. What all share has rows only in its own context."""
    owners = {context.folder: context.project.owner for context in contexts}
    rows: dict[tuple[str, str], _Row] = {}
    taken: set[tuple[str, str]] = set()
    totals: list[BudgetTotal] = []
    for context in contexts:
        if context.folder and not _is_there(context):
            continue
        sources, own = select(context), []
        for source in sources:
            if context.folder and source.kind in SHARED_KINDS:
                continue
            stored = context.above.get(source.folder)
            owner = owners.get(source.folder) or owner_of_slug(slug_of(stored)) if stored else USER
            if not (row := rows.get(key := (owner, os.path.realpath(source.path)))):
                row = rows[key] = _Row(source, context, owner, _subject(source, owner, taken))
            elif row.source.left_out and not source.left_out and source.folder not in owners:
                row.source, row.context = source, context
            (row.not_seen_by if source.left_out else row.seen_by).append(context.project.owner)
            own += [] if source.left_out else [row]
        totals += _total(context, sources, own)
    return Instructions([_measured(row) for row in rows.values()], totals)


def _is_there(context: Context) -> bool:
    """One that we may not look into is there, and its files are `unknown`."""
    try:
        return bool(context.folder and context.folder.stat())
    except (OSError, ValueError) as error:
        return isinstance(error, PermissionError)


def _subject(source: Source, owner: str, taken: set[tuple[str, str]]) -> str:
    subject = os.path.relpath(source.path, source.folder)
    if source.kind == "Managed":
        subject = str(source.path)
    elif subject.startswith("../") and (owner, source.path.name) not in taken:
        subject = subject if source.path.name == "CLAUDE.md" else source.path.name
    taken.add((owner, subject))
    return subject


def sessions_in(owners: list[str]) -> list[str]:
    if owners == [USER]:
        return ["every session"]
    more = [f"sessions in {len(owners) - _NAMED} more projects"] * (len(owners) > _NAMED + 1)
    return [f"sessions in {owner}" for owner in owners[: _NAMED if more else None]] + more


def _measured(row: _Row) -> Loaded:
    source, cap = row.source, row.context.limits[0]
    if source.error:
        return unjudged(SYSTEM, row.owner, row.subject, source.error)
    is_binary = source.left_out and source.left_out.state == "unused" and b"\0" in source.raw
    text = "" if is_binary else source.text
    used = len(text) if source.left_out else measure(MARKDOWN, text)
    reading = BudgetFile(
        system=SYSTEM,
        owner=row.owner,
        subject=row.subject,
        path=str(source.path),
        used=used,
        cap=cap,
        injected=0 if source.left_out else used,
        overflow="warn",
        counted=f"{COUNTED}. With this model, Claude Code warns above {cap:,}",
        seen_by=sessions_in(row.seen_by),
        not_seen_by=sessions_in(row.not_seen_by),
        left_out=source.left_out,
    )
    if source.left_out:
        return with_encoding_checked(PromptFile(reading, text, whole(text)), source.raw)
    target = Editable(path=source.path, counting=MARKDOWN, cap=cap)
    reading.offers = {"compact": call(EditBudget, target)}
    return with_encoding_checked(PromptFile(reading, text, [], asides(text)), source.raw)


def _total(context: Context, sources: list[Source], own: list[_Row]) -> Iterator[BudgetTotal]:
    """Most projects are far from the limit, and would only gain a row that says nothing."""
    scope, (file_cap, cap) = context.scope, context.limits
    sizes = {each.path: measure(MARKDOWN, each.text) for each in sources if not each.left_out}
    fitting = sum(size for size in sizes.values() if size <= file_cap)  # others alarm on their own
    if not own or len(sizes) < 2 or 2 * fitting < cap:
        return
    folder = context.folder or context.install.folder
    too_large = (row for row in own if sizes.get(row.source.path, 0) > file_cap)
    causes = [finding_id("budgets", SYSTEM, scope.place, r.owner, r.subject) for r in too_large]
    if context.folder:
        causes.append(finding_id("budgets", SYSTEM, scope.place, USER, "total"))
    yield BudgetTotal(
        system=SYSTEM,
        owner=context.project.owner,
        subject="instructions total",
        key="total",
        folder=str(folder),
        cap=cap,
        shares=[Share(os.path.relpath(path, folder), size, size) for path, size in sizes.items()],
        counted=f"{COUNTED}. With this model, Claude Code warns above {cap:,} in all",
        overflow="warn",
        cause=next(iter(causes), None),
    )
