"""Keeps a screen quick to start, and no larger after months than after minutes."""

import asyncio
import gc

_STARTING_SECONDS = 0.3
_TRIM_SECONDS = 20.0


def pause_collecting() -> None:
    """Until `tend` runs. Starting makes little garbage; looking for it is a tenth of the wait."""
    gc.disable()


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
