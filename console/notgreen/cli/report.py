"""`notgreen report [ID]`: a diagnosis in Markdown, to hand to someone else."""

import argparse

from notgreen.cli.boxes import hosts_of, open_box
from notgreen.cli.planning import make_plan
from notgreen.model.box import Box


def run(arguments: argparse.Namespace) -> int:
    plan = make_plan(arguments)
    hosts = hosts_of(arguments, plan)
    wanted = arguments.id
    if wanted and len(hosts) == 1 and not wanted.startswith(f"{hosts[0].name}:"):
        wanted = f"{hosts[0].name}:{wanted}"
    with open_box(plan, hosts) as box:
        import asyncio  # after the fork server has started, so that its forks stay small

        print(asyncio.run(_written(box, wanted)), end="")
    return 0


async def _written(box: Box, wanted: str | None) -> str:
    from notgreen.cli.fix import named_row
    from notgreen.fleet.once import settled
    from notgreen.ui.diagnosis import diagnosis

    async with settled(box) as report:
        return await diagnosis(box, named_row(report, wanted) if wanted else None)
