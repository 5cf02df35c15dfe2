"""`[[budget]]`: a file that a program of the user's own puts into a prompt."""

from pathlib import Path

from notgreen.access import files
from notgreen.config.budgets import Budget
from notgreen.model.errors import Unreadable
from notgreen.readings.budgets import BudgetFile
from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope
from notgreen.text.counting import measure
from notgreen.toolkit.budgets.editing import Editable, EditBudget
from notgreen.toolkit.budgets.encodings import wide_text, with_encoding_checked
from notgreen.toolkit.budgets.prompt_files import (
    MAX_FILE_BYTES,
    Loaded,
    PromptFile,
    end_of_lines,
    outcome_of,
    unjudged,
)

SYSTEM = "budget"


def probes(scope: Scope) -> list[Probe]:
    return [
        Probe(
            name=f"budget-{number}",
            panes=("budgets",),
            read=call(read_budget, budget),
            path=scope.configured(budget.path),
        )
        for number, budget in enumerate(scope.config.budget, 1)
    ]


def read_budget(scope: Scope, budget: Budget) -> Outcome:
    outcome = outcome_of([load_declared(scope, budget)])
    outcome.readings[0].key = budget.path.removeprefix("~/")
    return outcome


def load_declared(scope: Scope, budget: Budget) -> Loaded:
    path = scope.configured(budget.path)
    try:
        raw = files.read_bytes(path, MAX_FILE_BYTES)
    except Unreadable as error:
        return unjudged(SYSTEM, "", path.name, error)
    if raw is None:
        return unjudged(SYSTEM, "", path.name, f"There is no such file as {path}.")
    file = _measured(path, raw.decode("utf-8", "replace"), budget)
    # The user's program may well expect Latin-1, which counts the same.
    return with_encoding_checked(file, raw) if wide_text(raw) else file


def _measured(path: Path, text: str, budget: Budget) -> PromptFile:
    limits = (("chars", budget.max_chars), ("lines", budget.max_lines))
    caps = {unit: cap for unit, cap in limits if cap}
    unit = max(caps, key=lambda unit: measure(unit, text) / caps[unit])
    end = len(text)
    if budget.when_over == "cut":
        by_lines = end_of_lines(text, budget.max_lines) if budget.max_lines else end
        end = min(by_lines, budget.max_chars or end)
    counting = next(iter(caps))
    target = Editable(
        path=path, counting=counting, cap=caps[counting], max_lines=budget.max_lines, declared=True
    )
    reading = BudgetFile(
        system=SYSTEM,
        owner="",
        subject=path.name,
        path=str(path),
        used=measure(unit, text),
        cap=caps[unit],
        unit=unit,
        injected=measure(unit, text[:end]),
        overflow=budget.when_over,
        counted=f"characters and lines. The limit is max_{unit} in its [[budget]]",
        offers={"compact": call(EditBudget, target)},
    )
    return PromptFile(reading, text, [(end, len(text))])
