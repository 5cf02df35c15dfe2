"""What a broken config does to the rows of other panes."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from notgreen.model.findings import Finding
from notgreen.model.panes import ALARMS
from notgreen.readings.base import Reading
from notgreen.readings.setup import ConfigFile, Guess
from notgreen.readings.units import Container, Service


def configs_started_by(runner: Reading, configs: Sequence[ConfigFile]) -> list[ConfigFile]:
    """The configs of the gateways that a unit or container starts."""
    gateways = [(config, config.gateway) for config in configs if config.gateway]
    if isinstance(runner, Container):
        return [
            config
            for config, gateway in gateways
            if runner.subject == gateway.container or _mounts(runner, config)
        ]
    if not isinstance(runner, Service):
        return []
    by_name = [config for config, gateway in gateways if runner.subject in gateway.units]
    by_name = by_name or [config for config, _ in gateways if _is_aimed_at(runner, config)]
    if by_name or {"--profile", "-p"} & set(runner.runs.split()):
        return by_name
    return [
        config
        for config, gateway in gateways
        if gateway.command and all(word in runner.runs for word in gateway.command.split())
    ]


def _is_aimed_at(service: Service, config: ConfigFile) -> bool:
    """A launchd job has none of the usual names, but a variable gives its gateway's folder."""
    if not service.starter or "gateway" not in service.starter.command:
        return False
    folders = (value for name, value in service.starter.variables.items() if name != "HOME")
    return str(config.path).rpartition("/")[0] in folders


def _mounts(container: Container, config: ConfigFile) -> bool:
    """A backup job mounts the same folder, so the container must also bear the program's name."""
    is_named = config.system in f"{container.image} {container.subject}".lower()
    return is_named and any(f"{config.path}/".startswith(f"{each}/") for each in container.mounts)


def blamed_on(row: Finding, configs: Iterable[ConfigFile]) -> Finding:
    """A gateway, unit or container that is down, if one of its configs stops it from starting."""
    if row.state in ("crash-loop", "failed", "down"):
        for config in configs:
            if config.rejection and config.stops_start and not config.older_runs:
                why = config.rejection.sentence(config.program, config.subject)
                remedy = f"Correct {config.path}, or revert it in Setup. Then restart this."
                return replace(
                    row,
                    really=f"{why} So this cannot start. {row.really}",
                    quote=config.rejection.error,
                    cause=row.cause or config.id,
                    evidence=replace(row.evidence, remedy=remedy, snippet=""),
                )
    return row


def with_broken_configs(findings: list[Finding], readings: Sequence[Reading]) -> list[Finding]:
    """What could not be read because of a broken config points to it, and no guess is green."""
    broken = [each for each in readings if isinstance(each, ConfigFile) and each.rejection]
    guesses = [each for each in readings if isinstance(each, Guess)]
    if not broken and not guesses:
        return findings
    return [_pointing(_unless_guessed(row, guesses), broken) for row in findings]


def _unless_guessed(row: Finding, guesses: list[Guess]) -> Finding:
    for guess in guesses:
        is_ours = (row.system, row.place) == (guess.system, guess.place)
        is_green = row.verdict not in ALARMS
        if is_ours and is_green and row.pane in guess.panes and guess.owner in ("", row.owner):
            really = f"This cannot be judged while {guess.subject} does not parse."
            remedy = f"Correct {guess.subject}. On guessed settings it would be {row.state}."
            return replace(
                row,
                state="unknown",
                verdict="unknown",
                really=really,
                quote="",
                cause=guess.id,
                fixes=[],
                evidence=replace(row.evidence, remedy=remedy, snippet=""),
            )
    return row


def _pointing(row: Finding, broken: list[ConfigFile]) -> Finding:
    if row.verdict == "unknown":
        for config in broken:
            included = config.rejection and config.rejection.file
            if any(f"{path}: " in row.really for path in (config.path, included) if path):
                return replace(row, cause=config.id)
    return row
