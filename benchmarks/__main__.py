"""Prints the table in docs/performance.md. Name some of the parts to run only those."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import box, console, peers, reading


def main() -> None:
    if "UNIT_DIR" not in os.environ:
        peers.install_all()
    box.enter_rigs("benchmarks", "with-systemd")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        home = box.demo_home(folder)
        box.start_units(range(300))

        def many_units() -> Iterator[console.Row]:
            few = reading.units_cost(folder)
            box.start_units(range(300, 3000))
            yield reading.grown("`check`, 3,000 units", few, reading.units_cost(folder))
            yield from console.key_to_repaint(home)

        parts: dict[str, Callable[[], Iterator[console.Row]]] = {
            "doctor": lambda: reading.against_doctor(folder),
            "start": lambda: console.first_screen(home),
            "idle": lambda: console.idle(home),
            "change": lambda: console.change_to_screen(home),
            "diff": lambda: reading.index_diff(folder),
            "growth": lambda: reading.growth(folder),
            "units": many_units,
        }
        if unknown := set(sys.argv[1:]) - parts.keys():
            sys.exit(f"no part {min(unknown)}; there are {', '.join(parts)}")
        print("| Measure | Target | Measured | Met |\n|---|---|---|---|")
        for part in sys.argv[1:] or parts:
            for *cells, met in parts[part]():
                print("|", " | ".join(cells), "| yes |" if met else "| **no** |", flush=True)


main()
