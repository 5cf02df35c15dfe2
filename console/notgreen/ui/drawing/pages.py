"""The help, the sources and the answers to `why`."""

from collections.abc import Collection, Mapping

from notgreen.config.keys import ACTIONS
from notgreen.model.answers import Answer, WhyReply
from notgreen.model.findings import Report
from notgreen.model.panes import PANES, STATES
from notgreen.text.wording import count
from notgreen.ui.bindings import CHANGING, key_label
from notgreen.ui.drawing.blocks import indented, pairs, table
from notgreen.ui.drawing.lines import Line, flow, paragraph, section

_MOVING = ("down", "up", "page-down", "page-up", "top", "bottom", "next-pane", "previous-pane")
_VERDICTS = [
    ("FAIL", "it is broken, whatever it says"),
    ("UNKN", "unknown: it could not be read, so it is not green"),
    ("WARN", "it works, and is losing something"),
    ("NOTE", "worth a look; never an alarm"),
    ("IDLE", "rightly doing nothing"),
    ("OK", "the data shows that it works"),
    ("ACK IGN", "acknowledged for a time, or ignored in the config"),
    ("*", "changed since your last visit"),
    ("↳", "follows from another alarm, which its evidence names"),
]
_FOUND = {"in-prompt": "ok", "searchable": "ok", "unknown": "unknown"}


def draw_help(keymap: Mapping[str, list[str]], absent: Collection[str], width: int) -> list[Line]:
    def keys(actions: Collection[str]) -> list[Line]:
        rows = [
            (" ".join(map(key_label, keymap[action])) or "no key", ACTIONS[action][1])
            for action in actions
            if action not in absent
        ]
        return indented(pairs(rows, width - 2, "code"))

    going = ("overview", *PANES, *_MOVING)
    states: list[Line] = []
    for pane in PANES:
        names = flow(([(f"{state} ", style)] for state, style in STATES[pane].items()), width - 11)
        states += [[(f"{'' if at else pane:9}", "muted"), *line] for at, line in enumerate(names)]
    return [
        *section("Look", keys([name for name in ACTIONS if name not in (*going, *CHANGING)])),
        *section("Act", keys([name for name in ACTIONS if name in CHANGING])),
        *section("Move", keys(going)),
        *section("Verdicts", indented(pairs(_VERDICTS, width - 2, "code"))),
        *section("States", indented(states)),
    ][1:]


def draw_sources(report: Report, width: int) -> list[Line]:
    rows = [
        [source.name, source.state, f"{source.examined:,}", source.detail]
        for source in report.sources
    ]
    gaps = [line for gap in report.not_watched for line in paragraph(gap, width - 2)]
    return [
        *paragraph(f"Read as {report.user}: {', '.join(report.homes)}", width),
        *section("Not watched", indented(gaps)),
        *section("Sources", indented(table(["", "state", "records", "detail"], rows, width - 2))),
    ]


def draw_nothing(report: Report, offer: Line, width: int) -> list[Line]:
    looked = [
        (source.name, source.detail or count(source.examined, "record"))
        for source in report.sources
        if "/" not in source.name
    ]
    return [
        [],
        [("No agent, service or job was found to watch here.", "strong")],
        offer,
        *section("Where notgreen looked", indented(pairs(looked, width - 2))),
    ]


def draw_why_reply(reply: WhyReply, width: int) -> list[Line]:
    lines = [line for answer in reply.answers for line in _answer(answer, width)]
    if not reply.done:
        lines += [[], [(f"Searching… {reply.progress}", "accent")]]
    elif not reply.answers:
        lines += [[], [("No agent was found to ask about.", "unknown")]]
    return lines


def _answer(answer: Answer, width: int) -> list[Line]:
    where = f"{answer.path}:{answer.line}" if answer.line else answer.path or ""
    rows = [
        ("where", where),
        ("text" if answer.exact else "near match", answer.excerpt),
        ("seen by", ", ".join(answer.seen_by)),
        ("to do", answer.advice),
    ]
    who = " ".join(filter(None, (answer.system, answer.place, answer.owner)))
    return [
        [],
        [(answer.diagnosis, _FOUND.get(answer.diagnosis, "warn")), (f"  {who}", "strong")],
        *indented(pairs([row for row in rows if row[1]], width - 2)),
    ]
