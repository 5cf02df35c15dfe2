"""Keeps a screen quick to start, and no larger after months than after minutes."""

import asyncio
import gc

_STARTING_SECONDS = 0.3
_TRIM_SECONDS = 20.0
_OBJECTS_PER_COLLECTION = 10_000


def pause_collecting() -> None:
    """Until `tend` runs. Starting makes little garbage; looking for it is a tenth of the wait."""
    gc.disable()


def collect_seldom() -> None:
    """For a process with no screen, which makes many objects and few cycles."""
    gc.freeze()
    gc.set_threshold(_OBJECTS_PER_COLLECTION)


async def tend(trim_every: float = _TRIM_SECONDS) -> None:
    await asyncio.sleep(_STARTING_SECONDS)
    gc.freeze()
    gc.enable()
    while True:
        await asyncio.sleep(trim_every)
        _give_back_free_pages()


def _give_back_free_pages() -> None:
    """glibc keeps each free page that lies below a used one, and drawing leaves many such."""
    try:
        import ctypes  # not needed for the first screen

        ctypes.CDLL(None).malloc_trim(0)
    except (ImportError, AttributeError, OSError):
        return  # a Python without ctypes, or another C library
