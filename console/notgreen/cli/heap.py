"""Keeps a screen quick to start, and no larger after months than after minutes."""

import asyncio
import gc
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ctypes import CDLL

_STARTING_SECONDS = 0.3
_TRIM_SECONDS = 20.0
_M_MMAP_THRESHOLD, _LARGE_BYTES = -3, 65_536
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
    await asyncio.sleep(trim_every)
    glibc = _glibc()
    if glibc is None:
        return
    # Left alone, it learns to put large buffers in the heap, which then stays that large.
    glibc.mallopt(_M_MMAP_THRESHOLD, _LARGE_BYTES)

    def trim_after_a_full_collection(phase: str, details: dict[str, int]) -> None:
        if phase == "stop" and details["generation"] == 2:
            glibc.malloc_trim(0)

    gc.callbacks.append(trim_after_a_full_collection)
    try:
        while True:
            # It keeps each free page that lies below a used one, and drawing leaves many such.
            glibc.malloc_trim(0)
            await asyncio.sleep(trim_every)
    finally:
        gc.callbacks.remove(trim_after_a_full_collection)


def _glibc() -> "CDLL | None":
    try:
        from ctypes import CDLL  # not needed for the first screen

        library = CDLL(None)
    except (ImportError, OSError):
        return None
    return library if hasattr(library, "malloc_trim") else None
