"""A fix's preview, steps and result as text for a person."""

from typing import TextIO

from notgreen.model.evidence import Block, Lines, Pairs, Table
from notgreen.model.fixes import Attempt, Preview, Result


def print_preview(fix: str, preview: Preview) -> None:
    print(f"{fix}: {preview.target}")
    _print_list("Steps", [f"{number}. {step}" for number, step in enumerate(preview.steps, 1)])
    _print_list("Backs up", preview.backs_up)
    _print_list("Could be lost", preview.could_lose or ["nothing"])
    for block in preview.blocks:
        _print_list(block.title, _block_lines(block))
    if preview.options:
        _print_list("Options", [f"--{name.replace('_', '-')}" for name in preview.options])
    _print_list("Needs", [preview.needs] if preview.needs else [])
    print(flush=True)


def print_result(result: Result) -> None:
    print(f"{result.effect.upper()}: {result.summary}")
    for label, text in (("before", result.before), ("after", result.after)):
        if text:
            print(f"  {label:8}{text}")
    for backup in result.backups:
        print(f"  backup  {backup.path}\n  restore {backup.restore}")
    _print_list("To do by hand", result.command.splitlines())


class StepPrinter:
    """Prints each step and each new line of progress once."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._steps = 0
        self._progress = ""

    def show(self, attempt: Attempt) -> None:
        for step in attempt.steps[self._steps :]:
            print(f"- {step}", file=self._stream, flush=True)
        if attempt.progress not in ("", self._progress):
            print(f"    {attempt.progress}", file=self._stream, flush=True)
        self._steps, self._progress = len(attempt.steps), attempt.progress


def _block_lines(block: Block) -> list[str]:
    if isinstance(block, Lines):
        return block.lines
    if isinstance(block, Pairs):
        return [f"{label}: {value}" for label, value in block.rows]
    if isinstance(block, Table):
        return ["  ".join(row) for row in block.rows]
    return []


def _print_list(title: str, lines: list[str]) -> None:
    if lines:
        print(f"{title}:", *lines, sep="\n  ")
