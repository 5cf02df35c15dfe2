"""What a running service, container or gateway uses."""

import time
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from notgreen.readings.base import Reading

_SHORTEST_SPAN = 1.0
"""The kernel counts in hundredths of a second, so a shorter span gives only noise."""
_CPU_JITTER, _MEMORY_JITTER = 0.5, 0.02
_OLDEST = 600.0


class Usage(Struct, kw_only=True, frozen=True):
    started_at: float
    at: float
    """When it was measured."""
    cpu_seconds: float
    cpu_percent: float
    """Of one core: since the read before, or at the first read since it started."""
    memory_bytes: int
    compared: bool = False
    """`cpu_percent` is since the read before."""

    def still_holds(self, cpu_seconds: float | None) -> bool:
        """What has not run has not grown, though in time it may be swapped out."""
        at_rest = self.compared and self.cpu_percent < _CPU_JITTER
        return at_rest and cpu_seconds == self.cpu_seconds and time.time() - self.at < _OLDEST

    def after(self, earlier: "Usage") -> "Usage":
        """A figure that has hardly moved is kept, so that a quiet row is not drawn again."""
        if abs(self.started_at - earlier.started_at) > _SHORTEST_SPAN or self.at < earlier.at:
            return self
        if self.at - earlier.at < _SHORTEST_SPAN:
            return earlier
        cpu = share(self.cpu_seconds - earlier.cpu_seconds, self.at - earlier.at)
        if abs(cpu - earlier.cpu_percent) < _CPU_JITTER:
            cpu = earlier.cpu_percent
        moved = abs(self.memory_bytes - earlier.memory_bytes) > _MEMORY_JITTER * self.memory_bytes
        return replace(
            self,
            cpu_percent=cpu,
            compared=True,
            memory_bytes=self.memory_bytes if moved else earlier.memory_bytes,
        )


class Running(Reading, kw_only=True):
    usage: Usage | None = None
    """None where it has no process that we can see."""


def share(cpu_seconds: float, seconds: float) -> float:
    return round(100 * max(cpu_seconds, 0) / max(seconds, _SHORTEST_SPAN), 1)


def carry_usage(readings: Iterable[Reading], earlier: Iterable[Reading]) -> None:
    """A rate takes two reads, and most readers remember nothing."""
    before = {each.id: each.usage for each in earlier if isinstance(each, Running) and each.usage}
    for reading in readings if before else ():
        if isinstance(reading, Running) and reading.usage and reading.id in before:
            usage = reading.usage
            reading.usage = usage if usage.compared else usage.after(before[reading.id])
