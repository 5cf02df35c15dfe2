"""A fix's preview, its steps and its result."""

from notgreen.model.fixes import Attempt, Effect, Preview, Refused
from notgreen.text.wording import local_time
from notgreen.ui.drawing.blocks import draw_block, indented, pairs
from notgreen.ui.drawing.lines import Line, paragraph, rule, section

_INKS: dict[Effect, str] = {
    "fixed": "ok",
    "improving": "note",
    "no effect": "warn",
    "failed": "fail",
    "refused": "warn",
}


def draw_preview(preview: Preview, width: int) -> list[Line]:
    def listed(texts: list[str], style: str = "") -> list[Line]:
        return [line for text in texts for line in paragraph(text, width, style, ("  - ", "faint"))]

    steps = [
        line
        for number, step in enumerate(preview.steps, 1)
        for line in paragraph(step, width, lead=(f"  {number}. ", "muted"))
    ]
    return [
        *paragraph(preview.target, width, "strong"),
        *section("It needs", listed([preview.needs] if preview.needs else [], "warn")),
        *section("Could be lost", listed(preview.could_lose, "warn") or listed(["nothing"])),
        *section("Steps", steps),
        *section("Backs up", listed(preview.backs_up)),
        *(line for block in preview.blocks for line in draw_block(block, width)),
        [],
    ]


def draw_refusal(refusal: Refused, width: int) -> list[Line]:
    return [
        *paragraph(refusal.reason, width, lead=("REFUSED  ", "warn")),
        *section("To do by hand", indented(paragraph(refusal.command, width - 2, "code"))),
    ]


def draw_attempt(attempt: Attempt, width: int, most_steps: int | None = None) -> list[Line]:
    result = attempt.result
    effect = (result.effect.upper(), _INKS[result.effect]) if result else ("RUNNING", "accent")
    title = [effect, (f"  {attempt.fix} {attempt.target or attempt.finding}", "strong")]
    rows: list[tuple[str, str]] = []
    if most_steps is None:
        rows.append(("when", f"{local_time(attempt.at.timestamp())}, by {attempt.user}"))
    steps = list(enumerate(attempt.steps, 1))
    shown = steps if most_steps is None else [] if result else steps[-most_steps:]
    rows += [(f"step {number}", step) for number, step in shown]
    rows.append(("", attempt.progress))
    if result:
        rows += [("result", result.summary), ("before", result.before), ("after", result.after)]
        for backup in result.backups:
            rows += [("backup", backup.path), ("restore", backup.restore)]
        rows.append(("by hand", result.command))
    return [rule(title, width), *indented(pairs([row for row in rows if row[1]], width - 2))]
