"""The help, the sources and the answers to `why`."""

from collections.abc import Collection, Iterable, Mapping

from notgreen.config.keys import ACTIONS
from notgreen.model.agents import AGENT_STATES
from notgreen.model.answers import Answer, WhyReply
from notgreen.model.findings import Report
from notgreen.model.pane_spec import State
from notgreen.model.panes import PANES, SPECS
from notgreen.text.wording import count
from notgreen.ui.bindings import CHANGING, key_label
from notgreen.ui.drawing.blocks import indented, pairs, table
from notgreen.ui.drawing.lines import Line, paragraph, section
from notgreen.ui.listing import matching

_MOVING = ("down", "up", "page-down", "page-up", "top", "bottom", "next-pane", "previous-pane")
_VERDICTS = [
    ("FAIL ✗", "fail", "It is broken, whatever it says."),
    ("UNKN ?", "unknown", "Unknown: it could not be read, so it is not green."),
    ("WARN !", "warn", "It works, and is losing something."),
    ("NOTE", "note", "It is worth a look, and is never an alarm."),
    ("IDLE", "idle", "It is doing nothing, and that is right."),
    ("OK", "ok", "The data shows that it works."),
    ("ACK IGN", "idle", "It is silenced for a time, or ignored in the config."),
    ("*", "accent", "Its state has changed since your last visit."),
    ("↳", "code", "It follows from another alarm, which its details name."),
    ("● ○ ✗", "code", "A job's recent attempts, oldest first: it ran, was skipped or failed."),
]
_FOUND = {"in-prompt": "ok", "searchable": "ok", "unknown": "unknown"}


def draw_help(
    keymap: Mapping[str, list[str]], absent: Collection[str], wanted: str, width: int
) -> list[Line]:
    def keys(actions: Iterable[str]) -> list[tuple[str, str, str]]:
        return [
            (" ".join(map(key_label, keymap[action])) or "no key", "code", ACTIONS[action][1])
            for action in actions
            if action not in absent
        ]

    def meanings(states: Mapping[str, State]) -> list[tuple[str, str, str]]:
        return [(name, state.verdict, state.meaning) for name, state in states.items()]

    going = ("overview", *PANES, "timeline", *_MOVING)
    parts = {
        "Look": keys(name for name in ACTIONS if name not in (*going, *CHANGING)),
        "Act": keys(name for name in ACTIONS if name in CHANGING),
        "Move": keys(going),
        "Verdicts and marks": _VERDICTS,
        "States of an agent": meanings(AGENT_STATES),
        **{f"States in {spec.title}": meanings(spec.states) for spec in SPECS.values()},
    }
    lines: list[Line] = []
    for title, rows in parts.items():
        searched = {f"{title} {row[0]} {row[2]}": row for row in rows}
        found = [searched[text] for text in matching(searched, wanted, str)]
        widest = max((len(name) for name, _, _ in found), default=0)
        listed = [
            line
            for name, style, text in found
            for line in paragraph(text, width, lead=(f"  {name:{widest}}  ", style))
        ]
        lines += section(title, listed)
    return lines[1:] or [[(f"The help does not mention {wanted!r}.", "muted")]]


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


def draw_nothing(report: Report, demo_key: str, width: int) -> list[Line]:
    offer = [("To see what it would look like, run ", ""), ("notgreen demo", "code")]
    offer += [(" or press ", ""), (demo_key, "accent")] * bool(demo_key)
    looked = [
        (source.name, source.detail or count(source.examined, "record"))
        for source in report.sources
        if "/" not in source.name
    ]
    return [
        [],
        [("No agent, service or job was found to watch here.", "strong")],
        [*offer, (".", "")],
        *section("Where notgreen looked", indented(pairs(looked, width - 2))),
    ]


def draw_why_reply(reply: WhyReply, width: int, save_key: str = "") -> list[Line]:
    lines = [line for answer in reply.answers for line in _answer(answer, width, save_key)]
    if not reply.done:
        lines += [[], [(f"Searching… {reply.progress}", "accent")]]
    elif not reply.answers:
        lines += [[], [("No agent was found to ask about.", "unknown")]]
    return lines


def _answer(answer: Answer, width: int, save_key: str) -> list[Line]:
    where = f"{answer.path}:{answer.line}" if answer.line else answer.path or ""
    rows = [
        ("where", where),
        ("text" if answer.exact else "near match", answer.excerpt),
        ("seen by", ", ".join(answer.seen_by)),
        ("to do", answer.advice),
        ("to save", f"Press {save_key}." if save_key and answer.save_to else ""),
    ]
    return [
        [],
        [(answer.diagnosis, _FOUND.get(answer.diagnosis, "warn")), (f"  {answer.who}", "strong")],
        *indented(pairs([row for row in rows if row[1]], width - 2)),
    ]
