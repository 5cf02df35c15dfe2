"""What the parts of one run share."""

import statistics
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from benchmarks import box, lived_in

Row = tuple[str, str, str, bool]
"""The measure, its target, what was found, and whether that meets it."""

BACKENDS = {"pystemd": "with pystemd", "systemctl": "without"}


class Bench:
    """Each home is built when it is first asked for."""

    def __init__(self, folder: Path, runs: int) -> None:
        self.folder = folder
        self.runs = runs

    @cached_property
    def demo(self) -> Path:
        return box.demo_home(self.folder / "demo")

    @cached_property
    def lived_in(self) -> Path:
        return lived_in.build(self.folder / "lived-in")

    @cached_property
    def tenfold(self) -> Path:
        return lived_in.build(self.folder / "tenfold", scale=10)

    def first_run(self, home: Path, backend: str, config: str = "") -> dict[str, str]:
        """The environment of a notgreen that has never run. Used again, it finds its own state."""
        own = Path(tempfile.mkdtemp(dir=self.folder))
        (own / "config/notgreen").mkdir(parents=True)
        (own / "config/notgreen/config.toml").write_text(f'units.backend = "{backend}"\n{config}')
        folders = {"XDG_CONFIG_HOME": str(own / "config"), "XDG_STATE_HOME": str(own / "state")}
        return box.environment(home) | folders


def spread(values: Iterable[float], unit: str) -> str:
    ordered = sorted(values)
    median, least, most = map(_short, (statistics.median(ordered), ordered[0], ordered[-1]))
    return f"{median} {unit}".strip() + f" ({least} to {most})"


def at_most(measure: str, limit: float, unit: str, runs: Mapping[str, Sequence[float]]) -> Row:
    """Met only if the median is within the limit for every backend."""
    word = unit.split()[0].replace("of", "")
    found = "; ".join(f"{BACKENDS[name]} {spread(values, word)}" for name, values in runs.items())
    met = all(statistics.median(values) <= limit for values in runs.values())
    return measure, f"at most {_short(limit)} {unit}", found, met


def with_note(row: Row, note: str, met: bool = True) -> Row:
    return row[0], row[1], f"{row[2]}; {note}", row[3] and met


def by_backend() -> dict[str, list[float]]:
    return {backend: [] for backend in BACKENDS}


def _short(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}" if value >= 1 else f"{value:.2g}"
