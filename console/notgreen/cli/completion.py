"""`notgreen completion`: a script for the user's shell."""

import argparse

import shtab

from notgreen.cli.parser import build_parser


def run(arguments: argparse.Namespace) -> int:
    parser = build_parser()
    _complete_paths(parser)
    print(shtab.complete(parser, arguments.shell))
    return 0


def _complete_paths(parser: argparse.ArgumentParser) -> None:
    for action in parser._actions:
        if completer := {"FILE": shtab.FILE, "DIR": shtab.DIRECTORY}.get(str(action.metavar)):
            vars(action)["complete"] = completer
        if isinstance(action.choices, dict):
            for command in action.choices.values():
                _complete_paths(command)
