"""Findings as rows: what the system says beside what is really so."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime

from msgspec import Struct
from rich.cells import cell_len

from notgreen.model.findings import Finding
from notgreen.model.panes import ALARMS
from notgreen.text.wording import span
from notgreen.ui.drawing import charts
from notgreen.ui.drawing.lines import Line, clip, fit, flat, spread, width_of, wrap

_STACKED_BELOW = 72
_EXTRAS_FROM = 110
_LABEL = 6
_SPARK = 10
_SPARK_FROM = 44
_AGE = 6
_AGE_STEP = 300
_MOST_WRAPPED = 3
_ALIKE = 10
_PLAIN_OWNERS = ("default", "system", "user")


def is_problem(row: Finding) -> bool:
    return row.verdict in ALARMS or row.verdict == "note"


def style_of(row: Finding) -> str:
    return "idle" if row.silenced else row.verdict


def label_of(row: Finding) -> str:
    if row.silenced:
        return "ACK" if row.ignored is None else "IGN"
    return row.verdict[:4].upper()


def name_of(row: Finding) -> tuple[str, str]:
    """What the row is, and what tells it from its namesakes."""
    subject, owner = row.subject, row.owner if row.owner not in _PLAIN_OWNERS else ""
    if row.pane == "units":
        subject = subject.removesuffix(".service")
    if "source_state" in row.facts:
        owner = ""
    elif row.pane == "sessions":
        subject, owner = subject.removeprefix("agent:"), "" if f":{owner}:" in subject else owner
    elif row.pane == "index" and owner:
        subject, owner = owner, subject
    elif row.pane == "recall" and row.system == "own-config":
        owner = ""
    elif row.pane == "upkeep" or (row.pane == "units" and subject in ("gateway", "worker")):
        subject = f"{row.system} {subject}"
    prefix = f"{row.host}: " if row.host else ""
    return prefix + subject, " ".join(filter(None, (owner, row.place)))


def told(row: Finding) -> str:
    return flat(f"{row.really}: {row.quote}" if row.quote else row.really)


def age(since: datetime | None, now: datetime) -> str:
    """In coarse steps, since each one repaints every row."""
    if since is None:
        return ""
    seconds = (now - since).total_seconds()
    if seconds < _AGE_STEP:
        return f"<{span(_AGE_STEP)}"
    return span(seconds - seconds % (_AGE_STEP if seconds < 3600 else 3600))


class Columns(Struct, frozen=True):
    width: int
    state: int
    name: int
    says: int
    age: int
    alike: frozenset[str] = frozenset()
    """The beginnings that several names share. Those names show their ends when cut."""

    @classmethod
    def fitting(cls, rows: Sequence[Finding], width: int) -> "Columns":
        def widest(texts: Iterable[str], least: int, share: float) -> int:
            found = max(map(cell_len, set(texts)), default=0)
            return max(min(found, int(width * share)), least) + 1 + (width >= _EXTRAS_FROM)

        stacked, roomy = width < _STACKED_BELOW, width >= _EXTRAS_FROM
        names = {name_of(row) for row in rows}
        beginnings = Counter(name[:_ALIKE] for name in {name for name, _ in names})
        return cls(
            width=width,
            state=widest((row.state for row in rows), 5, 0.3),
            name=widest((" ".join(name).strip() for name in names), 7, 0.4 if stacked else 0.22),
            says=widest((row.says for row in rows), 4, 0.23 if stacked else 0.13 - 0.02 * roomy),
            age=_AGE if roomy and any(row.since for row in rows) else 0,
            alike=frozenset(start for start, number in beginnings.items() if number > 1),
        )

    @property
    def stacked(self) -> bool:
        """Too narrow for one line: what is really so goes under the rest."""
        return self.width < _STACKED_BELOW

    @property
    def indent(self) -> int:
        return _LABEL if self.stacked else _LABEL + self.state + self.name + self.says

    @property
    def really(self) -> int:
        return self.width - self.indent - self.age

    @property
    def gauge(self) -> int:
        return 10 if self.really >= 48 else 5

    def heading(self) -> Line:
        titles = (("", _LABEL), ("STATE", self.state), ("SUBJECT", self.name), ("SAYS", self.says))
        text = "".join(title.ljust(cells) for title, cells in titles)
        if not self.stacked:
            text += "REALLY".ljust(self.really) + "FOR ".rjust(self.age)[: self.age]
        return [(text, "muted")]

    def least_lines(self, row: Finding, remedies: bool) -> int:
        return 1 + self.stacked + _shows_remedy(row, remedies)

    def wrapped_lines(self, row: Finding) -> int:
        """How many more it would take to show a problem's text whole."""
        if not is_problem(row):
            return 0
        return min(len(wrap(_text(row), self._room(row))), _MOST_WRAPPED) - 1

    def draw(self, row: Finding, more: int, remedies: bool, now: datetime) -> list[Line]:
        style = style_of(row)
        quiet = row.silenced or not is_problem(row)
        head: Line = [
            ("*" if row.was else " ", "accent"),
            (label_of(row).ljust(_LABEL - 1), style),
            *fit([(row.state, style)], self.state),
            *_name(row, self.name - 1, "" if quiet else "strong", self.alike),
            (" ", ""),
        ]
        says_room = self.width - width_of(head) if self.stacked else self.says
        says = row.says if cell_len(row.says) < says_room else row.says.partition(" (")[0]
        head += fit([(clip(says, says_room - 1, "/" in says), "muted")], says_room)
        meter: Line = []
        if row.gauge:
            meter = [*charts.gauge(*row.gauge, self.gauge, style), (" ", "")]
        first, *others = _lines_of(_text(row), self._room(row), more + 1)
        spark = self._spark(row)
        body = spread([*meter, (first, "muted" if quiet else "")], [(spark, style)], self.really)
        margin = (" " * self.indent, "")
        lasted = (f"{age(row.since, now)} ".rjust(self.age)[: self.age], "muted")
        lines = [head, [margin, *body]] if self.stacked else [[*head, *body, lasted]]
        lines += [[margin, (" " * width_of(meter) + text, "")] for text in others]
        if _shows_remedy(row, remedies):
            advice = clip(row.evidence.remedy, self.width - _LABEL - 2)
            lines.append([(" " * _LABEL + "→ ", "note"), (advice, "muted")])
        return lines

    def _room(self, row: Finding) -> int:
        return self.really - (self.gauge + 1 if row.gauge else 0) - len(self._spark(row))

    def _spark(self, row: Finding) -> str:
        """A healthy row's level line would be only clutter."""
        telling = row.trend and (is_problem(row) or min(row.trend) < max(row.trend))
        if telling and self.really >= _SPARK_FROM:
            return f" {charts.sparkline(row.trend, _SPARK)}"
        return ""


def _shows_remedy(row: Finding, remedies: bool) -> bool:
    return remedies and row.verdict == "note" and not row.silenced and bool(row.evidence.remedy)


def _text(row: Finding) -> str:
    return ("(old) " if row.as_of else "") + ("↳ " if row.cause else "") + told(row)


def _lines_of(text: str, width: int, most: int) -> list[str]:
    if most == 1:
        return [clip(text, width)]
    lines = wrap(text, width)
    return [*lines[: most - 1], clip(" ".join(lines[most - 1 :]), width)]


def _name(row: Finding, width: int, style: str, alike: frozenset[str]) -> Line:
    name, detail = name_of(row)
    keep_end = not row.host and ("/" in name or name[:_ALIKE] in alike)  # the end tells it apart
    room = width - (min(cell_len(detail), width // 4) + 1 if detail else 0)
    return fit(
        [(clip(name, room, keep_end), style), (f" {detail}" if detail else "", "muted")], width
    )
