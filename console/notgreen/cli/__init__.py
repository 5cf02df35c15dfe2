"""The `notgreen` command. Each subcommand is a module with `run(arguments)`, imported on use."""

import importlib
import os
import sys
from typing import NoReturn

from notgreen.cli.parser import UNUSABLE, UsageError, build_parser
from notgreen.config.loading import ConfigError

_INTERRUPTED = 130
_USE_WSL = (
    "native Windows is not supported. Run your agents and notgreen inside WSL2, which "
    "`wsl --install` sets up."
)
_FOR_THIS_BOX_ONLY = ("init", "serve", "demo", "skill", "trace", "recall")


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="replace")
    try:
        if sys.platform == "win32":  # before a command imports what Windows lacks
            raise UsageError(_USE_WSL)
        arguments = build_parser(with_commands=len(sys.argv) > 1).parse_args()
        if arguments.host and arguments.command in _FOR_THIS_BOX_ONLY:
            raise UsageError(f"{arguments.command} does not go with --host: run it on that box")
        module = importlib.import_module(f"{__name__}.{arguments.command or 'console'}")
        status = module.run(arguments)
        sys.stdout.flush()
    except (UsageError, ConfigError) as error:
        print(f"notgreen: {error}", file=sys.stderr)
        status = UNUSABLE
    except KeyboardInterrupt:
        status = _INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = UNUSABLE
    sys.exit(status)
