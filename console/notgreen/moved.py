"""Keeps the names of earlier releases working: import paths, and what their consoles expect."""

import importlib
from importlib.machinery import ModuleSpec
from types import ModuleType

NOW_IN = {
    "notgreen.access.trail": ("access.tracking",),
    "notgreen.accounts": ("access.accounts",),
    "notgreen.counting": ("text.counting",),
    "notgreen.model.calls": ("readings.calls",),
    "notgreen.model.probes": ("readings.probes", "model.errors"),
    "notgreen.model.scope": ("readings.scope",),
    "notgreen.model.searches": ("readings.searches",),
    "notgreen.redaction": ("text.redaction",),
    "notgreen.systems.discovery": ("toolkit.discovery",),
    "notgreen.systems.dotenv": ("access.env_files",),
    "notgreen.systems.globbing": ("access.globbing",),
    "notgreen.systems.prompt_files": ("toolkit.budgets.prompt_files",),
    "notgreen.systems.reach": ("toolkit.owners_program",),
    "notgreen.systems.schedules": ("toolkit.jobs.schedules",),
    "notgreen.wording": ("text.wording",),
}

COUNTING_WAS = {
    "chars": "chars",
    "lines": "lines",
    "chars-trimmed": "hermes-context",
    "distinct-entries": "hermes-memory",
    "bytes-trimmed": "claude-memory",
    "utf16": "claude-md",
    "utf16-end-trimmed": "openclaw",
}
"""The first release's name for each way of counting. Its editor crashes on any other."""


def first_name_of(counting: str) -> str:
    """Or the name of the nearest way, for one that the first release did not have."""
    return COUNTING_WAS.get(counting) or COUNTING_WAS.get(counting.partition("-")[0], "chars")


def counting_once_called(name: str) -> str:
    return next((now for now, was in COUNTING_WAS.items() if was == name), name)


class OldPaths:
    """The last of Python's finders, so it is asked only for a module that has no file."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in NOW_IN else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        for path in NOW_IN[module.__name__]:
            names = vars(importlib.import_module(f"notgreen.{path}"))
            vars(module).update({name: names[name] for name in names if not name.startswith("_")})
