"""`notgreen events`: what began, ended, was fixed, restarted, edited or updated."""

import argparse
import sys
import time

from notgreen.cli.boxes import hosts_of, open_box
from notgreen.cli.check import print_json
from notgreen.cli.parser import UNUSABLE
from notgreen.cli.planning import make_plan
from notgreen.cli.report_text import paint
from notgreen.model.box import Box
from notgreen.model.events import Events
from notgreen.model.findings import instant
from notgreen.text.wording import duration, local_time, one_line


def run(arguments: argparse.Namespace) -> int:
    plan = make_plan(arguments)
    since = max((plan.scope.now or time.time()) - arguments.since, 0)
    with open_box(plan, hosts_of(arguments, plan)) as box:
        import asyncio  # after the fork server has started, so that its forks stay small

        found = asyncio.run(_read(box, since))
    oldest_first = found.events[::-1]
    if arguments.json:
        fields = {"since": instant(since), "events": oldest_first, "missing": found.missing}
        print_json({"schema": 1, **fields})
    else:
        for event in oldest_first:
            name = f"{event.host}: {event.name}" if event.host else event.name
            kind = paint(f"{event.kind:9}", event.verdict)
            print(f"{local_time(event.at.timestamp())}  {kind}  {name}: {one_line(event.text)}")
        if not oldest_first and not found.missing:
            print(f"Nothing was recorded in the last {duration(arguments.since)}.")
        for reason in found.missing:
            print(f"notgreen: {reason}", file=sys.stderr)
    return UNUSABLE if found.missing else 0


async def _read(box: Box, since: float) -> Events:
    """It looks at the box first, so that what has begun or ended since the last look is there."""
    from notgreen.fleet.once import settled

    async with settled(box):
        return await box.events(since)
