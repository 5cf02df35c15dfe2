"""The state of one file that is bound for a prompt."""

from collections.abc import Iterator

from notgreen.model.findings import Finding
from notgreen.readings.budgets import BudgetFile, RefusedWrite
from notgreen.rules.base import Moment, Trouble, worst
from notgreen.rules.budgets.evidence import file_evidence
from notgreen.rules.budgets.growth import days_until_full, forecast
from notgreen.text.wording import count, one_line

_MAKE_ROOM = "Merge, shorten or drop entries with `compact`"


def judge_file(file: BudgetFile, moment: Moment) -> Finding:
    since = moment.now - moment.config.budgets.refused_within
    refused = [write for write in file.refused if since <= write.at]
    troubles = list(_troubles(file, moment))
    trouble = worst("budgets", troubles or [Trouble("ok", _usage(file))])
    measure = "used" if file.unit == "chars" else file.unit
    days = None
    if trouble.state in ("ok", "near"):
        days = days_until_full(file.id, measure, file.used, file.limit, moment)
    lost = f"; {count(len(refused), 'write')} lost" if refused else ""
    return file.finding(
        trouble.state,
        says="exists",
        really=trouble.really + lost + forecast(days),
        also=[each.state for each in troubles],
        facts=_facts(file, refused) | ({"days_until_full": days} if days else {}),
        fixes=["compact"],
        quote=one_line(refused[-1].text) if refused else "",
        cause=trouble.cause,
        gauge=(file.used, file.limit or file.cap),
        measures={measure: file.used},
        evidence=file_evidence(file, trouble, refused),
    )


def _usage(file: BudgetFile) -> str:
    return f"{file.used:,} / {file.cap:,}" + ("" if file.unit == "chars" else f" {file.unit}")


def _troubles(file: BudgetFile, moment: Moment) -> Iterator[Trouble]:
    if out := file.left_out:
        really = f"{file.used:,} {file.unit}: {out.reason}" if out.state == "unused" else out.reason
        yield Trouble(out.state, really, out.remedy, out.snippet, cause=out.cause)
        if not file.injected or out.state == "unreadable":
            return
    if out := file.garbled:
        yield Trouble(out.state, out.reason, out.remedy, out.snippet)
    if file.drift:
        remedy = (
            "The agent cannot replace or remove its entries. Saving it with `compact` mends it."
        )
        yield Trouble("drifted", f"edits are refused: {file.drift}", remedy)
    if file.used > file.limit:
        yield _cut(file) if file.overflow == "cut" else _over(file)
    elif file.overflow == "refuse" and (full := _full(file, moment)):
        yield full
    elif 100 * file.used >= moment.config.budgets.near_percent * file.cap:
        really = f"{_usage(file)}: {100 * file.used // file.cap}% used"
        yield Trouble(
            "near", really, _or_raise("Shorten it before it is full", file), file.raise_cap
        )


def _cut(file: BudgetFile) -> Trouble:
    lines = count(file.unseen_lines, "line")
    if file.room is None:
        remedy = _or_raise("Shorten it with `compact`, moving detail into other notes", file)
        really = f"{_usage(file)}: {lines} cut, {file.injected:,} injected"
        return Trouble("truncated", really, remedy, file.raise_cap)
    remedy = "The files before it use up the total. Shorten one of those, or raise the total."
    if not file.room:
        really = f"0 of {file.used:,} injected: the total is spent"
        return Trouble("dropped", really, remedy, cause=file.total_id)
    really = f"{file.injected:,} of {file.used:,} injected: the total leaves {file.room:,}"
    cause = file.total_id if file.used <= file.cap else None
    return Trouble("truncated", really, remedy, cause=cause)


def _over(file: BudgetFile) -> Trouble:
    if file.overflow == "warn":
        remedy = "Shorten it with `compact`, moving detail into files that are read on demand."
        return Trouble("over", f"{_usage(file)}: loaded whole, crowding every session", remedy)
    really = f"{_usage(file)}: writes are refused"
    return Trouble("over", really, _or_raise(_MAKE_ROOM, file), file.raise_cap)


def _full(file: BudgetFile, moment: Moment) -> Trouble | None:
    free = file.cap - file.used
    if free >= (moment.config.budgets.full_chars if file.unit == "chars" else 1):
        return None
    fits = free - file.entry_cost
    refused = f"a write over {fits} chars" if fits > 0 else "the next write"
    really = f"{_usage(file)}: {refused} is refused"
    return Trouble("full", really, _or_raise(_MAKE_ROOM, file), file.raise_cap)


def _or_raise(remedy: str, file: BudgetFile) -> str:
    return remedy + (", or raise the cap." if file.raise_cap else ".")


def _facts(file: BudgetFile, refused: list[RefusedWrite]) -> dict[str, object]:
    facts: dict[str, object] = {
        "used": file.used,
        "cap": file.cap,
        "unit": file.unit,
        "injected": file.injected,
        "path": file.path,
        "unseen_lines": file.unseen_lines,
        "seen_by": file.seen_by if file.injected else [],
    }
    if file.total_id:
        facts["room"] = file.limit
    if file.entries is not None:
        facts["entries"] = file.entries
        facts["room"] = max(file.cap - file.used - file.entry_cost, 0)
        facts["refused"] = None if file.refused_unknown else len(refused)
    return facts
