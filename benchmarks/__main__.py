"""Prints the table in docs/performance.md. Name some of the parts to run only those."""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import box, console, idle, large_homes, peers, reading
from benchmarks.bench import Bench

PARTS = {
    "doctor": reading.against_doctor,
    "start": console.first_screen,
    "idle": idle.cpu,
    "memory": idle.memory,
    "lived-in": large_homes.lived_in,
    "tenfold": large_homes.tenfold,
    "alert": large_homes.first_alert,
    "change": console.change_to_screen,
    "diff": reading.index_diff,
    "growth": reading.growth,
    "units": console.many_units,  # last, since its units stay
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--runs", type=int, default=5, help="of each measure (default: 5)")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - PARTS.keys():
        parser.error(f"there is no part {min(unknown)}; there are {', '.join(PARTS)}")
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    chosen = [name for name in PARTS if name in (arguments.parts or PARTS)]
    if "UNIT_DIR" not in os.environ:
        peers.install_for(chosen)
    box.enter_rigs("benchmarks", "with-systemd")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), arguments.runs)
        box.start_units(range(300))
        print("| Measure | Target | Median (range) | Met |\n|---|---|---|---|", flush=True)
        took = []
        for name in chosen:
            began = time.monotonic()
            for *cells, met in PARTS[name](bench):
                print("|", " | ".join(cells), "| yes |" if met else "| **no** |", flush=True)
            took.append(f"{name} {time.monotonic() - began:.0f} s")
        print(f"\nIt took: {', '.join(took)}.", file=sys.stderr)


main()
