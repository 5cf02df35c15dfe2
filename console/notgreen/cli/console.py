"""`notgreen`: the console."""

import argparse
import os
import sys

from notgreen.cli.boxes import hosts_of, open_box
from notgreen.cli.planning import make_plan


def run(arguments: argparse.Namespace, face: str = "console") -> int:
    plan = make_plan(arguments)
    with open_box(plan, hosts_of(arguments, plan), visit=face == "console", on_screen=True) as box:
        from notgreen.cli.screen import require_terminal, show
        from notgreen.ui.feed import START_AGAIN

        require_terminal()
        closed_by = show(face, box, plan.scope.config, "live" if plan.scope.live else "saved", plan)
    if closed_by in ("demo", START_AGAIN):
        words = ["demo"] if closed_by == "demo" else sys.argv[1:]
        os.execv(sys.executable, [sys.executable, "-P", "-m", "notgreen", *words])
    return 0
