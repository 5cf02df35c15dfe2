"""Judges what decays slowly: scope, routing, versions, databases and the disk."""

from collections.abc import Iterator

from notgreen.model.findings import Finding
from notgreen.readings.setup import ConfigFile
from notgreen.readings.upkeep import (
    Cruft,
    DatabaseFile,
    IndexSize,
    LatestRelease,
    PluginScope,
    Routing,
    Versions,
)
from notgreen.rules.base import Moment, Readings
from notgreen.rules.upkeep.databases import judge_database
from notgreen.rules.upkeep.disk import judge_cruft, judge_index_size
from notgreen.rules.upkeep.plugin import judge_routing, judge_scope
from notgreen.rules.upkeep.versions import judge_versions


def judge(readings: Readings, moment: Moment) -> Iterator[Finding]:
    limits = moment.config.upkeep
    latest = {release.system: release for release in readings.of(LatestRelease)}
    rejected = {each.path: each for each in readings.of(ConfigFile) if each.rejection}
    yield from (
        judge_scope(each, rejected.get(each.settings_path)) for each in readings.of(PluginScope)
    )
    yield from (judge_routing(each, limits) for each in readings.of(Routing))
    yield from (judge_index_size(each, limits) for each in readings.of(IndexSize))
    yield from (judge_versions(each, latest.get(each.system)) for each in readings.of(Versions))
    yield from (judge_database(each, limits) for each in readings.of(DatabaseFile))
    yield from map(judge_cruft, readings.of(Cruft))
