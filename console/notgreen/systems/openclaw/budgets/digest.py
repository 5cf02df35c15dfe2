"""The lines that OpenClaw rescues from an AGENTS.md that it cuts: headings, items and rules."""

import re

from msgspec import Struct

from notgreen.text.counting import JS_SPACE, utf16_length
from notgreen.toolkit.budgets.prompt_files import Span, chars_within

_LONGEST_LINE = 240
_FIRM = r"AGENTS\.md|scoped|required|must|never|do not|before subtree|security|secret|credential"
_MILD = "owner|test|validation|command|commit|push|github|pr"
_FIRM_WORD = re.compile(rf"\b(?:{_FIRM})\b", re.ASCII | re.IGNORECASE)
_MILD_WORD = re.compile(rf"\b(?:{_MILD})\b", re.ASCII | re.IGNORECASE)
_FIRM_SIGN = re.compile("🔴|禁止|嚴禁|不得|絕不|絕對不|切勿")
_MILD_SIGN = re.compile("必須|務必|一律|紅線")
_HEADING_OR_ITEM = re.compile(r"(?:#{1,6}|[-*+]|[0-9]+[.)]) ")
_WORD = re.compile(f"[^{JS_SPACE}]+")


class Candidate(Struct):
    length: int
    firm: bool
    spans: list[Span]


class Digest:
    """Firm rules are chosen first, then whatever else still fits."""

    def __init__(self, candidates: list[Candidate], room: int) -> None:
        chosen: list[Candidate] = []
        self.length = 0
        for candidate in sorted(candidates, key=lambda each: not each.firm):
            cost = candidate.length + bool(chosen)
            if self.length + cost <= room:
                chosen.append(candidate)
                self.length += cost
        self.omitted = len(candidates) - len(chosen) if room else 0
        self.spans = sorted(span for candidate in chosen for span in candidate.spans)


def candidates_in(text: str, with_context: bool) -> list[Candidate]:
    found: list[Candidate] = []
    prose: Candidate | None = None
    start = 0
    for source in text.split("\n"):
        line, kept = _shortened(source)
        firm = bool(_FIRM_WORD.search(line) or (with_context and _FIRM_SIGN.search(line)))
        this = Candidate(utf16_length(line), firm, [(start, start + kept)])
        start += len(source) + 1
        mild = _MILD_WORD.search(line) or (with_context and _MILD_SIGN.search(line))
        if not line or (with_context and line.startswith(("```", "~~~"))):
            prose = None
        elif firm or mild or _HEADING_OR_ITEM.match(line):
            if prose:
                this = Candidate(prose.length + 1 + this.length, firm, prose.spans + this.spans)
            found.append(this)
            prose = None
        elif with_context:
            prose = this
    return found


def _shortened(source: str) -> tuple[str, int]:
    """The line as the digest has it, and about how much of the source that covers."""
    line = " ".join(_WORD.findall(source))
    if utf16_length(line) <= _LONGEST_LINE:
        return line, len(source)
    kept = chars_within(line, _LONGEST_LINE - 1)
    return line[:kept] + "…", kept
