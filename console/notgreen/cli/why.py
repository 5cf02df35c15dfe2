"""`notgreen why TEXT`: why an agent does not know this."""

import argparse
import shlex
import sys
import time

from notgreen.cli.boxes import hosts_of, open_box
from notgreen.cli.check import print_json
from notgreen.cli.parser import UNUSABLE, UsageError
from notgreen.cli.planning import make_plan
from notgreen.cli.report_text import paint, print_field
from notgreen.model.answers import SAVE, Answer, WhyReply, memory_row
from notgreen.model.box import Box

_VERDICTS = {"in-prompt": "ok", "searchable": "ok", "unknown": "unknown", "never-written": "note"}
_CLEAR_LINE = "\r\x1b[K"
_QUIET_SECONDS = 2.0
"""Off a terminal, progress is a line at a time, this far apart."""


def run(arguments: argparse.Namespace) -> int:
    text = " ".join(arguments.text).strip()
    if not text:
        raise UsageError("why needs a few words to look for, as in: notgreen why spare key")
    plan = make_plan(arguments)
    hosts = hosts_of(arguments, plan)
    with open_box(plan, hosts) as box:
        import asyncio  # after the fork server has started, so that its forks stay small

        reply = asyncio.run((_follow_on_hosts if hosts else _follow)(box, text))
    if arguments.json:
        print_json({"schema": 1, "text": reply.text, "answers": reply.answers})
    elif not reply.answers:
        print(f"No agent was found to ask about in {plan.scope.home}.")
    else:
        for position, answer in enumerate(reply.answers):
            print(end="\n" if position else "")
            _print_answer(answer)
            print_field("to save", _save_command(answer, arguments), wrap=False)
    answered = reply.answers and all(each.diagnosis != "unknown" for each in reply.answers)
    return 0 if answered else UNUSABLE


async def _follow_on_hosts(box: Box, text: str) -> WhyReply:
    from notgreen.fleet.once import settled

    async with settled(box):
        return await _follow(box, text)


async def _follow(box: Box, text: str) -> WhyReply:
    on_terminal, shown_at = sys.stderr.isatty(), time.monotonic()
    reply = WhyReply(text=text)
    async for reply in box.why(text):
        line = "" if reply.done else f"Searching... {reply.progress}"
        if on_terminal:
            print(_CLEAR_LINE + line, end="", file=sys.stderr, flush=True)
        elif line and time.monotonic() - shown_at > _QUIET_SECONDS:
            print(line, file=sys.stderr)
            shown_at = time.monotonic()
    return reply


def _save_command(answer: Answer, arguments: argparse.Namespace) -> str:
    if not answer.save_to:
        return ""
    given = {"--config": arguments.config, "--home": arguments.home, "--history": arguments.history}
    given["--host"] = memory_row(answer.save_to).host
    flags = [word for flag, value in given.items() if value for word in (flag, str(value))]
    command = shlex.join(["notgreen", "fix", answer.save_to, SAVE, *flags])
    return f"{command} --fact={shlex.quote(answer.fact)}"


def _print_answer(answer: Answer) -> None:
    print(f"{paint(answer.diagnosis, _VERDICTS.get(answer.diagnosis, 'warn'))}  {answer.who}")
    where = f"{answer.path}:{answer.line}" if answer.line else answer.path
    print_field("where", where or "", wrap=False)
    print_field("text" if answer.exact else "near", answer.excerpt)
    print_field("seen by", ", ".join(answer.seen_by))
    print_field("to do", answer.advice)
