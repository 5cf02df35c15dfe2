"""The earlier place of these names."""

from notgreen.readings.watch import NOTE, UNIT, Failure, WatchStatus
from notgreen.rules.upkeep.own import channel_row, watch_findings

__all__ = ["NOTE", "UNIT", "Failure", "WatchStatus", "channel_row", "watch_findings"]
