"""`notgreen demo`: the console on a throwaway home."""

import argparse
import tempfile
import time
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from notgreen.cli.planning import make_plan
from notgreen.engine.workers.fork_server import ForkServer


def run(arguments: argparse.Namespace) -> int:
    own = make_plan(arguments).scope
    server = ForkServer()
    from notgreen.cli.screen import require_terminal, show
    from notgreen.cli.shutdown import unwind_on_signals
    from notgreen.demo.building import build_demo
    from notgreen.engine.local_box import LocalBox

    require_terminal()
    unwind_on_signals()
    with tempfile.TemporaryDirectory(prefix="notgreen-demo-") as folder:
        plan = build_demo(Path(folder), own.now or time.time())
        plan.scope = replace(plan.scope, read_only=own.read_only)
        with closing(LocalBox(plan, server)) as box:
            box.screen_is_starting = True
            show("console", box, own.config, "demo")
    return 0
