"""Finds what is silently dead on the box that runs your AI agents."""

import sys

from notgreen.moved import OldPaths

__version__ = "0.1.0"

sys.meta_path.append(OldPaths())
