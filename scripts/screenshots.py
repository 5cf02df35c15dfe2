"""Drives the running console on the demo, and draws what is on its screen into screenshots/."""

import asyncio
import os
import tempfile
from collections.abc import Sequence
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont
from rich.cells import cell_len
from rich.style import Style
from textual.pilot import Pilot

from notgreen.config.loading import parse_config
from notgreen.demo.building import build_demo
from notgreen.engine.local_box import LocalBox
from notgreen.ui.base_app import BaseApp
from notgreen.ui.console import ConsoleApp
from notgreen.ui.feed import Feed
from notgreen.ui.kiosk import KioskApp

FOLDER = Path(__file__).resolve().parents[1] / "screenshots"
NOW = datetime(2026, 10, 18, 9, 30, tzinfo=UTC).timestamp()
CELL = (12, 24)
WIDE, MEDIUM, SMALL = (140, 36), (120, 36), (80, 24)
SHOTS: dict[str, tuple[tuple[int, int], Sequence[str]]] = {
    "overview": (WIDE, []),
    "overview-light": (MEDIUM, ["T"]),
    "overview-80x24": (SMALL, []),
    "agent": (MEDIUM, ["enter"]),
    "timeline": (SMALL, ["e"]),
    "fix-preview": (MEDIUM, ["r"]),
    "kiosk": (MEDIUM, []),
}
WITH_EVERY_FAULT: dict[str, tuple[tuple[int, int], Sequence[str]]] = {
    "chats": (MEDIUM, ["C", "j", "j"]),
    "units": (MEDIUM, ["1"]),
    "jobs": (MEDIUM, ["2", "j"]),
    "index": (MEDIUM, ["5"]),
    "setup": (MEDIUM, ["E"]),
    "spend": (MEDIUM, ["$", "enter"]),
    "evidence": (MEDIUM, ["4", "enter"]),
    "budget-editor": (MEDIUM, ["4", "j", "c"]),
    "read": (MEDIUM, ["R", "wait:3000", *"jjjjj"]),
    "write": (MEDIUM, [*"jjjjK", "wait:3000", "j"]),
    "why": (MEDIUM, ["w", *"garage door code", "enter"]),
}


async def shoot(name: str, folder: Path) -> None:
    size, keys = (SHOTS | WITH_EVERY_FAULT)[name]
    config = parse_config('[console]\ntheme = "dark"\nglyphs = "unicode"')
    with closing(LocalBox(build_demo(folder, NOW, name in WITH_EVERY_FAULT))) as box:
        feed = Feed(box, config)
        while box.report.reading or not feed.events:
            await asyncio.sleep(0.1)
        app = (KioskApp if name == "kiosk" else ConsoleApp)(feed, config, "demo")
        pilot: Pilot[str]
        async with app.run_test(size=size) as pilot:
            await pilot.press(*keys)
            await pilot.pause(2)
            picture(app).quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
                FOLDER / f"{name}.png", optimize=True
            )
        await feed.stop()


def picture(app: BaseApp) -> Image.Image:
    """Cell by cell, as a terminal does: a font's own advance would bend the columns."""
    fonts = [ImageFont.truetype(f"DejaVuSansMono{cut}.ttf", 20) for cut in ("", "-Bold")]
    (width, height), screen = CELL, app.screen
    image = Image.new("RGB", (app.size.width * width, app.size.height * height))
    pen = ImageDraw.Draw(image)
    strips = screen._compositor.render_strips()
    for y, strip in enumerate(strips):
        x = 0
        for text, style, _ in strip:
            ink, paper = _colours(style or Style())
            pen.rectangle((x, y * height, x + cell_len(text) * width, (y + 1) * height), paper)
            for character in text:
                if character == "█":
                    pen.rectangle((x, y * height, x + width, (y + 1) * height), ink)
                pen.text((x, y * height), character, ink, fonts[bool(style and style.bold)])
                x += cell_len(character) * width
    return image


def _colours(style: Style) -> tuple[str, str]:
    ink = style.color.get_truecolor().hex if style.color else "white"
    paper = style.bgcolor.get_truecolor(foreground=False).hex if style.bgcolor else "black"
    return (paper, ink) if style.reverse else (ink, paper)


def main() -> None:
    os.environ.pop("NO_COLOR", None)
    FOLDER.mkdir(exist_ok=True)
    for name in SHOTS | WITH_EVERY_FAULT:
        with tempfile.TemporaryDirectory(prefix="demo-") as folder:
            asyncio.run(shoot(name, Path(folder)))
        print(FOLDER / f"{name}.png")


main()
