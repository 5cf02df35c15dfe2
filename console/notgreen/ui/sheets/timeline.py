"""What happened: in full, and in brief for the foot of the overview."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta
from functools import partial

from rich.cells import cell_len

from notgreen.model.events import Event, Events
from notgreen.model.findings import Finding
from notgreen.text.wording import duration
from notgreen.ui.drawing.lines import Line, fit, flow, paragraph, rule, width_of, wrapped_height
from notgreen.ui.drawing.times import clock
from notgreen.ui.sheets.entries import Entry, plain

TIMELINE = "timeline"
_KIND = 10
_WITHOUT_A_VISIT = timedelta(hours=24)


def timeline(found: Events, rows: Mapping[str, Finding], width: int) -> list[Entry]:
    entries = [plain(*paragraph(why, width, "unknown", (" ", ""))) for why in found.missing]
    name = _name_width(found.events, width)
    day: date | None = None
    visit = found.last_visit
    for event in found.events:
        local = event.at.astimezone()
        if visit and event.at < visit:
            looked = f"You last looked at {visit.astimezone():%H:%M on %A}"
            entries.append(plain(rule([(looked, "accent")], width)))
            visit = None
        if local.date() != day:
            day = local.date()
            entries.append(plain([(f" {local:%A}, {local:%B} {local.day}", "strong")]))
        draw = partial(_draw, event, f"{local:%H:%M}", name, width)
        height = wrapped_height(_text(event, name), width - _indent(5, name))
        key = f"{event.at} {event.kind} {event.finding}"
        entries.append(Entry(draw, height, key, rows.get(event.finding)))
    return entries


def lately(found: Events, now: datetime, width: int, height: int, key: str = "") -> list[Line]:
    """Since the last visit: a line each where there is room, else a few words each."""
    since = found.last_visit or now - _WITHOUT_A_VISIT
    title = f"Since {clock(since, now)}" if found.last_visit else "In the last 24 hours"
    events = [event for event in found.events if event.at >= since]
    if not events:
        text = "not everything could be read." if found.missing else "no change was seen."
        return [[(f" {title}, {text}", "unknown" if found.missing else "muted")]]
    hint = f", {key} shows all" if key else ""
    if height <= 3:
        return _in_brief(events, title, hint, now, width, height)
    title += ", when you last looked" if found.last_visit else ""
    times = [clock(event.at, now) for event in events[:height]]
    name, longest = _name_width(events[:height], width), max(map(len, times))
    lines = [rule([(title, "accent")], width)]
    for at, (event, time) in enumerate(zip(events, times, strict=False)):
        drawn = _draw(event, time.rjust(longest), name, width)
        if len(lines) + len(drawn) + (at + 1 < len(events)) > height:
            return [*lines, [(f" and {len(events) - at:,} more{hint}", "muted")]]
        lines += drawn
    return lines


def _in_brief(
    events: list[Event], title: str, hint: str, now: datetime, width: int, height: int
) -> list[Line]:
    """An alarm that still stands is on the screen already, so it is the first to be left out."""
    begun = {(event.finding, event.state) for event in events if event.kind == "began"}
    events = [e for e in events if e.kind != "ended" or (e.finding, e.state) not in begun]
    events.sort(key=lambda event: event.kind == "began" and event.seconds is None)
    told: list[tuple[datetime, Line]] = [
        (event.at, [(f" {clock(event.at, now)} ", "muted"), (f"{_brief(event)} ", "")])
        for event in events[: width * height // 16]
    ]
    for number in range(len(told), -1, -1):
        items: list[Line] = [[(f" {title} ", "accent")]]
        items += [line for _, line in sorted(told[:number], key=lambda each: each[0])]
        if rest := len(events) - number:
            items.append([(f" {'and ' * bool(number)}{rest:,} more{hint}", "muted")])
        lines = flow(items, width)
        if len(lines) <= height and all(width_of(line) <= width for line in lines):
            break
    return lines[:height]


def _brief(event: Event) -> str:
    name = _name(event)
    if event.kind == "began":
        lasting = "" if event.seconds is None else f" for {duration(event.seconds)}"
        return f"{name} {event.state}{lasting}"
    if event.kind == "ended":
        return f"{name} no longer {event.state}"
    if event.kind == "fix":
        return f"{name} {'fixed' if event.verdict == 'ok' else 'had a fix tried'}"
    return f"{name} {event.kind}" + (f" to {event.state}" if event.state else "")


def _draw(event: Event, time: str, name: int, width: int) -> list[Line]:
    indent = _indent(len(time), name)
    first, *others = paragraph(_text(event, name) or " ", width - indent)
    lead = [(f" {time}  ", "muted"), *fit([(event.kind, event.verdict)], _KIND)]
    lead += fit([(_name(event), "strong")], name + 2) if name else []
    return [[*lead, *first], *([(" " * indent, ""), *line] for line in others)]


def _name_width(events: Sequence[Event], width: int) -> int:
    """Nothing, where the names are too long for a column and begin the sentences instead."""
    widest = max((cell_len(_name(event)) for event in events), default=0)
    return widest if widest <= width // 4 else 0


def _text(event: Event, name_width: int) -> str:
    return event.text if name_width else f"{_name(event)}: {event.text}"


def _indent(time: int, name: int) -> int:
    return time + 3 + _KIND + (name and name + 2)


def _name(event: Event) -> str:
    return f"{event.host}: {event.name}" if event.host else event.name
