"""The dialogs that lead from a key to a change."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import replace

from notgreen.config.base import Seconds
from notgreen.model.answers import SAVE, Answer, memory_row
from notgreen.model.findings import Finding
from notgreen.model.fixes import Attempt, Options, Preview, Refused, Result
from notgreen.text.wording import count, sentence
from notgreen.ui.drawing.fixes import draw_preview, draw_refusal
from notgreen.ui.drawing.lines import Line, paragraph, section
from notgreen.ui.screens.dialogs import Choice, Confirmation, Form
from notgreen.ui.widgets.canvas import Drawing

if TYPE_CHECKING:
    from notgreen.ui.console import ConsoleApp

_OPTION_LABELS = {
    "max_lines": "Trim to this many lines, instead of summarising",
    "force": "Rebuild from nothing",
    "channel": "Deliver through this channel",
    "to": "Deliver to this recipient",
    "no_deliver": "Deliver to nobody",
    "save": "First have the agent save what matters to its memory",
    "undo": "Bring back what was last moved",
}
_WRITTEN_MEANWHILE = "THE FILE CHANGED WHILE YOU EDITED: what was written to it is not in your text"
Offer = tuple[Drawing, Sequence[Choice], str]


async def fix(app: "ConsoleApp", row: Finding, name: str, always_ask: bool) -> None:
    """Once the user has written a text, every way out but success leads back to the editor."""
    options = Options()
    edited: Preview | None = None
    while True:
        asking = _Asking(partial(app.box.preview, row, name, options), edited, always_ask)
        choice = await _confirm(app, f"{name} {row.subject}", asking.offer)
        if asking.refusal and choice == "copy":
            app.copy(asking.refusal.command)
        if (preview := asking.preview or edited) is None:
            return
        if choice == "run":
            app.back_to_main()
            result = (await app.fixing.follow(row, name, options, preview)).result
            if not edited or (result and result.effect not in ("refused", "failed")):
                return
            await _confirm(app, f"{name} {row.subject}", partial(_not_saved, result))
        elif choice is None and not edited:
            return
        if (changed := await _ask_options(app, preview, options)) is None:
            return
        options, edited = changed, edited or (preview if preview.editor else None)


class _Asking:
    def __init__(
        self, ask: Callable[[], Awaitable[Preview]], edited: Preview | None, always_ask: bool
    ) -> None:
        """`edited` is the preview on which the editor was first opened."""
        self.preview: Preview | None = None
        self.refusal: Refused | None = None
        self._ask = ask
        self._edited = edited
        self._always_ask = always_ask

    async def offer(self) -> Offer | Choice:
        try:
            self.preview = preview = await self._ask()
        except Refused as error:
            self.refusal = error
            return partial(draw_refusal, error), ["copy"] if error.command else [], ""
        if preview.editor and not self._edited:
            return "options"
        if self._edited and self._edited.fingerprint != preview.fingerprint:
            preview = replace(preview, could_lose=[_WRITTEN_MEANWHILE, *preview.could_lose])
        if not (self._always_ask or preview.could_lose or preview.type_to_confirm or preview.needs):
            return "run"
        choices: list[Choice] = [] if preview.needs else ["run"]
        choices += ["options"] if preview.options else []
        return partial(draw_preview, preview), choices, preview.type_to_confirm


async def _not_saved(result: Result | None) -> Offer:
    why = sentence(result.summary if result else "No result came")
    return partial(paragraph, f"{why} Your text is kept in the editor."), [], ""


async def _confirm(
    app: "ConsoleApp", title: str, prepare: Callable[[], Awaitable[Offer | Choice]]
) -> Choice | None:
    """`prepare` may be slow, and may make the choice itself."""
    dialog = Confirmation(title)
    answered: asyncio.Future[Choice | None] = asyncio.get_running_loop().create_future()
    await app.push_screen(dialog, answered.set_result)

    async def fill() -> None:
        offer = await prepare()
        if isinstance(offer, tuple):
            await dialog.offer(*offer)
        else:
            dialog.answer(offer)

    filling = app.run_worker(app.guarded(fill))
    try:
        return await answered
    finally:
        filling.cancel()


async def _ask_options(app: "ConsoleApp", preview: Preview, options: Options) -> Options | None:
    if preview.editor:
        from notgreen.ui.screens.editor import EditorScreen

        editor = EditorScreen(preview.target, preview.editor, options.content)
        content = await app.push_screen_wait(editor)
        return None if content is None else Options(content=content)
    fields: dict[str, tuple[str, str | bool]] = {}
    for name in preview.options:
        value = getattr(options, name)
        fields[name] = _OPTION_LABELS[name], value if isinstance(value, bool) else str(value or "")
    introduction = preview.needs or "The preview is shown again before anything runs."
    return await app.push_screen_wait(Form(preview.target, introduction, fields, _read_options))


def _read_options(entered: dict[str, str | bool]) -> Options:
    given: dict[str, Any] = {
        name: value.strip() if isinstance(value, str) else value for name, value in entered.items()
    }
    if (lines := given.get("max_lines")) and not (lines.isdecimal() and int(lines)):
        raise ValueError(f"{lines!r} is not a whole number above 0")
    return msgspec.convert({name: v for name, v in given.items() if v}, Options, strict=False)


async def save(app: "ConsoleApp", answer: Answer) -> tuple[str, Attempt] | None:
    """The fact and how it went, unless the user thought better of it."""

    def read(entered: dict[str, str | bool]) -> str:
        if fact := str(entered["fact"]).strip():
            return fact
        raise ValueError("Type the sentence that the agent should remember.")

    row, fact = memory_row(answer.save_to), answer.fact
    title = f"save to {row.subject} of {answer.who}"
    introduction = "Make it one short sentence that will still make sense without the chat."
    while typed := await app.push_screen_wait(
        Form(title, introduction, {"fact": ("The fact", fact)}, read)
    ):
        fact, options = typed, Options(fact=typed)
        asking = _Asking(partial(app.box.preview, row, SAVE, options), None, app.config.confirm)
        choice = await _confirm(app, title, asking.offer)
        if asking.preview and choice == "run":
            return fact, await app.fixing.follow(row, SAVE, options, asking.preview)
        if choice is None and not asking.refusal:
            break
    return None


async def unpin_all(app: "ConsoleApp") -> None:
    pinned = [row for row in app.box.report.findings if row.state == "pinned"]
    if not pinned:
        app.say("No session is pinned to another model.")
        return
    ready: list[tuple[Finding, Preview]] = []
    left: list[str] = []

    def draw(width: int) -> list[Line]:
        def listed(texts: list[str]) -> list[Line]:
            return [
                line for text in texts for line in paragraph(text, width, "", ("  - ", "faint"))
            ]

        clearing = [f"{row.subject}: {row.really}" for row, _ in ready]
        return [
            *section(f"Clears {count(len(ready), 'session')}", listed(clearing)),
            *section("Leaves", listed(left)),
        ][1:]

    async def prepare() -> Offer:
        for row in pinned:
            try:
                ready.append((row, await app.box.preview(row, "unpin", Options())))
            except Refused as error:
                left.append(f"{row.subject}: {sentence(error.reason)} {error.command}".strip())
        return draw, ["run"] if ready else [], ""

    if await _confirm(app, "unpin every pinned session", prepare) == "run":
        app.back_to_main()
        for row, preview in ready:
            await app.fixing.follow(row, "unpin", Options(), preview)


async def acknowledge(app: "ConsoleApp", row: Finding) -> None:
    def read(entered: dict[str, str | bool]) -> tuple[str, float]:
        reason = str(entered["reason"]).strip()
        seconds = math.inf if entered.get("for_good") else Seconds.parse(entered["for"])
        if seconds and not reason:
            raise ValueError("Give a reason: it is shown beside the row.")
        return reason, seconds

    known = row.acknowledged
    fields: dict[str, tuple[str, str | bool]] = {
        "reason": ("Reason", known.reason if known else ""),
        "for": ("For how long, such as 6h, 1d or 2w; 0 takes it back", "0" if known else "1d"),
    }
    if app.mode != "demo":
        fields["for_good"] = "Ignore it for good, by adding it to the config", False
    introduction = "It stays visible and counted, stops alarming, and comes back if it gets worse."
    answer = await app.push_screen_wait(Form(f"silence {row.subject}", introduction, fields, read))
    if answer is None:
        return
    reason, seconds = answer
    try:
        if seconds == math.inf:
            await app.box.ignore(row, reason)
        else:
            await app.box.acknowledge(row, reason, seconds)
    except Refused as error:
        app.say(f"It was not silenced. {error.reason}", "error")
