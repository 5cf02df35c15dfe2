"""A report as text for a person."""

import os
import shlex
import shutil
import sys
import textwrap

from notgreen.model.agents import Agent
from notgreen.model.findings import Finding, Report, nothing_to_watch, tally
from notgreen.model.naming import name_of_agent
from notgreen.text.wording import count, one_line

_COLOURS = {"fail": "1;31", "unknown": "1;35", "warn": "1;33", "note": "36", "ok": "32"}
_FAINT = "2"
_INDENT = " " * 8
_CONSEQUENCES_LISTED = 10


def print_report(report: Report, everything: bool) -> None:
    counts = tally(report.findings)
    usual = ("fail", "warn", "unknown", "ok")
    names = [*usual, *(name for name in sorted(counts) if name not in usual)]
    summary = ", ".join(f"{counts[name]:,} {name}" for name in names)
    print(f"{paint(report.verdict.upper(), report.verdict)}  {report.host}: {summary}")
    _print_agents(report.agents)
    shown = [row for row in report.findings if everything or row.verdict not in ("ok", "idle")]
    ids = {row.id for row in shown if not row.silenced}
    consequences: dict[str | None, list[Finding]] = {}
    for row in shown:
        consequences.setdefault(row.cause if row.cause in ids else None, []).append(row)
    for row in consequences.get(None, []):
        print()
        _print_finding(row, consequences)
    print()
    if nothing := report.verdict == "unknown" and nothing_to_watch(report.findings):
        print("Nothing to check was found. `notgreen demo` shows what it would look like.\n")
    _print_sources(report, everything or nothing)


def _print_agents(agents: list[Agent]) -> None:
    names = [f"{name_of_agent(agent)} on {agent.runs_on}" for agent in agents]
    for number, (name, agent) in enumerate(zip(names, agents, strict=True)):
        state = paint(agent.state.replace("-", " "), agent.verdict)
        why = f": {one_line(agent.really)}" if agent.verdict not in ("ok", "idle") else ""
        label = paint(f"{'' if number else 'Agents':8}", "")
        print(f"{label}{name:{max(map(len, names))}}  {state}{why}")


def _print_finding(row: Finding, consequences: dict[str | None, list[Finding]]) -> None:
    silenced = "ignored" if row.ignored is not None else "acked" if row.silenced else ""
    label = paint(f"{(silenced or row.verdict).upper():8}", silenced or row.verdict)
    where = " ".join(filter(None, (row.host, row.system, row.place, row.owner)))
    print(f"{label}{row.state}  {one_line(row.subject)}  {paint(f'({row.pane}: {where})', '')}")
    print_field("says", row.says)
    print_field("really", row.really)
    print_field("quote", one_line(row.quote))
    if row.verdict in ("ok", "idle"):
        return
    print_field("reason", row.ignored or (row.acknowledged.reason if row.acknowledged else ""))
    following = _following(row, consequences)
    listed = [f"{other.subject} ({other.state})" for other in following[:_CONSEQUENCES_LISTED]]
    if rest := following[_CONSEQUENCES_LISTED:]:
        listed.append(f"and {len(rest):,} more")
    print_field("causes", ", ".join(listed))
    if not silenced:
        print_field("remedy", row.evidence.remedy)
    if row.fixes:
        host = ["--host", row.host] if row.host else []
        command = ["notgreen", "fix", *host, row.id, row.fixes[0]]
        print_field("fix", shlex.join(command), wrap=False)
    else:
        print_field("", row.evidence.snippet, wrap=False)
        print_field("id", row.id, wrap=False)


def _following(row: Finding, consequences: dict[str | None, list[Finding]]) -> list[Finding]:
    direct = consequences.get(row.id, [])
    return [found for other in direct for found in (other, *_following(other, consequences))]


def print_field(name: str, text: str, wrap: bool = True) -> None:
    lines = text.splitlines()
    if wrap and sys.stdout.isatty():
        width = max(shutil.get_terminal_size().columns - 2 * len(_INDENT), 30)
        lines = textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)
    for number, line in enumerate(lines):
        print(f"{_INDENT}{paint(f'{name if number == 0 else chr(32):8}', '')}{line}")


def _print_sources(report: Report, everything: bool) -> None:
    print(f"Read as {report.user}: {', '.join(report.homes)}")
    for source in report.sources:
        if everything or "/" not in source.name:
            examined = count(source.examined, "record") if source.state == "read" else source.state
            print(f"  {source.name:16} {examined:16} {paint(one_line(source.detail), '')}".rstrip())
    for gap in report.not_watched:
        print(f"  not watched: {gap}")


def paint(text: str, verdict: str) -> str:
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    if plain or not sys.stdout.isatty():
        return text
    return f"\x1b[{_COLOURS.get(verdict, _FAINT)}m{text}\x1b[0m"
