"""The fixes that this console has started, and how they are going."""

from collections.abc import Callable

from notgreen.model.box import Box
from notgreen.model.findings import Finding
from notgreen.model.fixes import Attempt, Options, Preview
from notgreen.ui.drawing.lines import Line, text_of

_STEPS_SHOWN = 2


class Fixing:
    def __init__(self, box: Box, on_change: Callable[[], None]) -> None:
        self.attempts: dict[str, Attempt] = {}
        self._box = box
        self._on_change = on_change
        self._hidden: set[str] = set()

    async def follow(self, row: Finding, fix: str, options: Options, preview: Preview) -> Attempt:
        async for attempt in self._box.fix(row, fix, options, preview):
            if attempt.result:
                self._hidden.discard(attempt.id)
                self.attempts.pop(attempt.id, None)  # the newest result goes on top
            if attempt.id not in self._hidden:
                self.attempts[attempt.id] = attempt
            self._on_change()
        return attempt

    def dismiss(self) -> bool:
        """Returns whether any was shown. One that still runs comes back with its result."""
        shown, self.attempts = self.attempts, {}
        self._hidden |= {name for name, attempt in shown.items() if not attempt.result}
        return bool(shown)

    def command(self) -> str:
        """What the latest result says to type."""
        results = [attempt.result for attempt in self.attempts.values() if attempt.result]
        return results[-1].command if results else ""

    def draw(self, width: int, most_lines: int) -> list[Line]:
        if not self.attempts:
            return []
        from notgreen.ui.drawing.fixes import draw_attempt

        newest, *others = (
            draw_attempt(attempt, width, _STEPS_SHOWN)
            for attempt in reversed(self.attempts.values())
        )
        lines = [*newest, *(other[0] for other in others)]
        if len(lines) > most_lines:
            cut = most_lines - 1
            # Half of a path or a command is worse than none.
            starts = (at for at in range(cut, 1, -1) if not text_of(lines[at]).startswith("   "))
            lines[next(starts, cut) :] = [[("  … the audit log has the rest", "muted")]]
        return lines
