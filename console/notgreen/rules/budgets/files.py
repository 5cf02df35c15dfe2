"""The state of one file that is bound for a prompt."""

from collections.abc import Iterator

from notgreen.model.findings import Finding
from notgreen.readings.budgets import BudgetFile, RefusedWrite
from notgreen.rules.base import Moment, Trouble, worst
from notgreen.rules.budgets.evidence import file_evidence
from notgreen.rules.budgets.growth import days_until_full, forecast
from notgreen.text.wording import count

_MAKE_ROOM = "Use `compact` to merge, shorten or delete entries"


def judge_file(file: BudgetFile, moment: Moment) -> Finding:
    since = moment.now - moment.config.budgets.refused_within
    refused = [write for write in file.refused if since <= write.at]
    troubles = list(_troubles(file, moment))
    trouble = worst("budgets", troubles or [Trouble("ok", _all_well(file))])
    measure = "used" if file.unit == "chars" else file.unit
    days = None
    if trouble.state in ("ok", "near"):
        days = days_until_full(file.id, measure, file.used, file.limit, moment)
    lost = f" It has turned away {count(len(refused), 'write')} lately." if refused else ""
    return file.finding(
        trouble.state,
        says="exists",
        really=trouble.really + lost + forecast(days),
        also=[each.state for each in troubles],
        facts=_facts(file, refused) | ({"days_until_full": days} if days else {}),
        fixes=["compact"],
        cause=trouble.cause,
        gauge=(file.used, file.limit or file.cap),
        measures={measure: file.used},
        evidence=file_evidence(file, trouble, refused),
    )


def _usage(file: BudgetFile) -> str:
    return f"{file.used:,} of {file.cap:,} {file.unit_name}"


def _all_well(file: BudgetFile) -> str:
    if file.comment_lines:
        return f"All but its comments and front matter reach the model. It uses {_usage(file)}."
    return f"All of it reaches the model. It uses {_usage(file)}."


def _troubles(file: BudgetFile, moment: Moment) -> Iterator[Trouble]:
    if out := file.left_out:
        yield Trouble(out.state, out.reason, out.remedy, out.snippet, cause=out.cause)
        if not file.injected or out.state == "unreadable":
            return
    if out := file.garbled:
        yield Trouble(out.state, out.reason, out.remedy, out.snippet)
    if file.drift:
        really = f"The agent cannot change or remove entries, because {file.drift}."
        remedy = "Open it with `compact` and save it. That puts it back into the right shape."
        yield Trouble("drifted", really, remedy)
    if file.used > file.limit:
        yield _cut(file) if file.overflow == "cut" else _over(file)
    elif file.overflow == "refuse" and (full := _full(file, moment)):
        yield full
    elif 100 * file.used >= moment.config.budgets.near_percent * file.cap:
        really = f"It is {100 * file.used // file.cap}% full, with {_usage(file)}."
        remedy = _or_raise("Use `compact` to shorten it before it is full", file)
        yield Trouble("near", really, remedy, file.raise_cap)


def _cut(file: BudgetFile) -> Trouble:
    unseen = f"The model misses {count(file.unseen_lines, 'line')}"
    if file.room is None:
        remedy = _or_raise("Use `compact` to shorten it by moving detail into other notes", file)
        return Trouble("truncated", f"{unseen}. {_too_long(file)}", remedy, file.raise_cap)
    remedy = "All of the agent's files share one limit. Shorten an earlier one, or raise the total."
    if not file.room:
        really = "The model sees none of it, because earlier files use up all the room."
        return Trouble("dropped", really, remedy, cause=file.total_id)
    really = (
        f"{unseen}: earlier files leave room for {file.room:,} of its {file.used:,} "
        f"{file.unit_name}."
    )
    cause = file.total_id if file.used <= file.cap else None
    return Trouble("truncated", really, remedy, cause=cause)


def _too_long(file: BudgetFile) -> str:
    return f"It has {file.used:,} {file.unit_name}, and the limit is {file.cap:,}."


def _over(file: BudgetFile) -> Trouble:
    if file.overflow == "warn":
        remedy = "Use `compact` to shorten it. Move detail into files that are read only on demand."
        return Trouble(
            "over", f"It loads whole, but crowds every session. {_too_long(file)}", remedy
        )
    really = f"Overfull. Nothing more can be saved. {_too_long(file)}"
    return Trouble("over", really, _or_raise(_MAKE_ROOM, file), file.raise_cap)


def _full(file: BudgetFile, moment: Moment) -> Trouble | None:
    free = file.cap - file.used
    if free >= (moment.config.budgets.full_chars if file.unit == "chars" else 1):
        return None
    fits = free - file.entry_cost
    what = f"Anything over {count(fits, 'character')}" if fits > 0 else "The next thing it learns"
    really = f"Full. {what} will be refused. It uses {_usage(file)}."
    return Trouble("full", really, _or_raise(_MAKE_ROOM, file), file.raise_cap)


def _or_raise(remedy: str, file: BudgetFile) -> str:
    return remedy + (", or raise the limit." if file.raise_cap else ".")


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
