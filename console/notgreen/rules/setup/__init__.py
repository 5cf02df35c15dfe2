"""Setup: is what is on disk really in use?"""

from collections.abc import Iterator

from notgreen.model.findings import Finding
from notgreen.readings.setup import ConfigFile, Extension
from notgreen.rules.base import Moment, Readings
from notgreen.rules.setup.configs import judge_config
from notgreen.rules.setup.extensions import judge_extension


def judge(readings: Readings, moment: Moment) -> Iterator[Finding]:
    yield from map(judge_config, readings.of(ConfigFile))
    yield from map(judge_extension, readings.of(Extension))
