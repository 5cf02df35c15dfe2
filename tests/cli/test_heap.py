import platform
import subprocess
import sys

import pytest

FRAGMENTING = """
import asyncio, gc, psutil
from notgreen.cli import heap

def megabytes():
    return psutil.Process().memory_info().rss / 1e6

async def main():
    heap.pause_collecting()
    kept = [b"x" * size for size in (50_000, 1_000) * 1_000]
    full = megabytes()
    del kept[::2]
    freed = megabytes()
    tending = asyncio.create_task(heap.tend(trim_every=0.01))
    while not tending.done() and megabytes() > full - 30:
        await asyncio.sleep(0.01)
    print(freed > full - 10, tending.done(), gc.isenabled())

asyncio.run(asyncio.wait_for(main(), 30))
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc's heap is trimmed")
def test_free_pages_between_used_ones_are_given_back():
    done = subprocess.run([sys.executable, "-c", FRAGMENTING], capture_output=True, text=True)
    assert done.stdout == "True False True\n", done.stderr


AFTER_A_COLLECTION = """
import asyncio, gc, psutil
from notgreen.cli import heap

def megabytes():
    return psutil.Process().memory_info().rss / 1e6

async def main():
    bytes(20_000_000)  # which teaches glibc to put the next in its heap
    tending = asyncio.create_task(heap.tend(trim_every=0.01))
    while not gc.callbacks:
        await asyncio.sleep(0.01)
    for size in (10_000_000, 50_000):
        kept = [b"x" * each for each in (size, 1_000) * (50_000_000 // size)]
        full = megabytes()
        del kept[::2]
        freed = megabytes()
        gc.collect()
        print(freed < full - 30, megabytes() < full - 30)

asyncio.run(asyncio.wait_for(main(), 30))
print(gc.callbacks)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc's heap is trimmed")
def test_large_buffers_go_back_at_once_and_small_ones_at_a_collection():
    script = AFTER_A_COLLECTION
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "True True\nFalse True\n[]\n", done.stderr
