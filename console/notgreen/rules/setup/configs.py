"""The rule for a config file."""

from collections.abc import Iterator

from notgreen.model.evidence import Evidence, Pairs
from notgreen.model.findings import Finding
from notgreen.readings.setup import ConfigFile, Rejection
from notgreen.rules.base import Trouble, worst
from notgreen.text.wording import local_time

_KEYS_NAMED = 3
_SAYS = {"invalid": "in use", "not-applied": "saved", "unproven": "saved"}


def judge_config(config: ConfigFile) -> Finding:
    troubles = list(_troubles(config))
    shown = worst("setup", troubles or [Trouble("applied", config.proof)])
    rejection = config.rejection or Rejection()
    facts = {
        "kind": "config",
        "path": config.path,
        "revision": config.revision,
        "key": rejection.key or None,
        "line": rejection.line,
        "keys": config.waiting,
    }
    running = config.older_runs or not config.rejection
    return config.finding(
        shown.state,
        says=_SAYS.get(shown.state, "in use") if running else "saved",
        really=shown.really,
        also=[trouble.state for trouble in troubles],
        facts=facts | ({} if config.release is None else {"release": config.release or None}),
        fixes=shown.fixes,
        quote=shown.quote,
        evidence=_evidence(config, shown),
    )


def _troubles(config: ConfigFile) -> Iterator[Trouble]:
    if config.rejection:
        yield _invalid(config, config.rejection)
    elif config.waiting:
        named, more = config.waiting[:_KEYS_NAMED], len(config.waiting) - _KEYS_NAMED
        keys = ", ".join(named) + (f" and {more} more" if more > 0 else "")
        yield Trouble(
            "not-applied",
            f"The change to {keys} is not in effect. {config.why_waiting}",
            f"Restart {config.program}, which then reads {config.subject} again.",
            fixes=("restart", "revert"),
        )
    elif not config.proof:
        yield Trouble("unproven", config.doubt, fixes=("revert",))
    if config.exposure:
        yield Trouble("exposed", config.exposure, config.to_close)


def _invalid(config: ConfigFile, rejection: Rejection) -> Trouble:
    if config.older_runs:
        then = "will fail" if config.stops_start else "will ignore every setting in the file"
        effect = f"An older config is still running, and the next start {then}."
    elif config.stops_start:
        effect = f"{config.program} cannot start until that is fixed."
    else:
        effect = f"{config.program} ignores every setting in it."
    where = rejection.key or (f"line {rejection.line}" if rejection.line else "the mistake")
    remedy = f"Correct {where} in {rejection.file or config.path}"
    remedy += ", or revert to the last config that ran." if "revert" in config.offers else "."
    if config.older_runs:
        remedy += f" Do not restart {config.program} before that."
    really = f"{rejection.sentence(config.program, config.subject)} {effect}"
    return Trouble("invalid", really, remedy, quote=rejection.error, fixes=("revert",))


def _evidence(config: ConfigFile, shown: Trouble) -> Evidence:
    rows = [
        ("file", config.path),
        ("last changed", local_time(config.changed_at) if config.changed_at else ""),
        ("revision", config.revision),
        (f"{config.program} version", config.release or ""),
        ("keys not in effect", ", ".join(config.waiting)),
    ]
    return Evidence(
        says_from=config.path,
        really_from=config.really_from or config.path,
        blocks=[Pairs("Config", [row for row in rows if row[1]])],
        remedy=shown.remedy,
        command=config.command,
    )
