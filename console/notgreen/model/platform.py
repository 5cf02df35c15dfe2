"""Which kind of box this is."""

import sys


def on_mac() -> bool:
    return sys.platform == "darwin"


def has_proc() -> bool:
    """Whether Linux's /proc can say what psutil does not, or says at a higher cost."""
    return sys.platform == "linux"
