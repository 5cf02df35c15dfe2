"""Runs a `notgreen` command in a fork of a process that has already imported it.

Importing is most of what a short command costs. All else is as in a new process: the command has
its own environment, streams, workers and exit status.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

_STREAMS = ("stdin", "stdout", "stderr")
_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["tests.support.warm_imports"])


def run(arguments, env, input=""):
    with tempfile.TemporaryDirectory(prefix="streams") as folder:
        stdin, stdout, stderr = streams = [Path(folder, name) for name in _STREAMS]
        stdin.write_text(input)
        process = _forks.Process(target=_main, args=(arguments, env, streams))
        process.start()
        try:
            process.join()
        except BaseException:  # the test has timed out, or was interrupted
            process.kill()
            raise
        said = stdout.read_text(), stderr.read_text()
        return subprocess.CompletedProcess(arguments, process.exitcode, *said)


def _main(arguments, env, streams):
    from notgreen.cli import main

    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    for number, (name, path) in enumerate(zip(_STREAMS, streams, strict=True)):
        mode = "w" if number else "r"
        with path.open(mode) as file:
            os.dup2(file.fileno(), number)
        setattr(sys, name, os.fdopen(number, mode, closefd=False))
    sys.argv = ["notgreen", *arguments]
    main()
