"""`notgreen demo`: the console on a made-up box, in a throwaway folder."""

import argparse
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil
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
    with tempfile.TemporaryDirectory(prefix="notgreen-demo-") as folder, _ending_its_fixes():
        plan = build_demo(Path(folder), own.now or time.time(), everything=arguments.all)
        plan.scope = replace(plan.scope, read_only=own.read_only)
        with closing(LocalBox(plan, server)) as box:
            box.screen_is_starting = True
            show("console", box, own.config, "demo")
    return 0


@contextmanager
def _ending_its_fixes() -> Iterator[None]:
    """A fix outlives its console, and here it would write into the folder after it is removed."""
    # A console that turned into the demo may have left a real fix running.
    earlier = set(psutil.Process().children())
    try:
        yield
    finally:
        started = []
        for child in set(psutil.Process().children()) - earlier:
            with suppress(psutil.Error):
                child.suspend()  # so that it starts nothing more
                started += [child, *child.children(recursive=True)]
        for process in started:
            with suppress(psutil.Error):
                process.kill()
        psutil.wait_procs(started, timeout=0.5)
