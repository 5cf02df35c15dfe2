"""`notgreen kiosk`: read-only and hands-free."""

import argparse

from notgreen.cli import console


def run(arguments: argparse.Namespace) -> int:
    arguments.read_only = True
    return console.run(arguments, face="kiosk")
