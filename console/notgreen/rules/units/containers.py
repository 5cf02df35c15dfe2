"""The rule for a Docker or Podman container."""

import shlex

from notgreen.model.evidence import Evidence, Pairs
from notgreen.model.findings import Finding
from notgreen.readings.units import Container
from notgreen.rules.base import Moment, Trouble
from notgreen.rules.units.loops import (
    Rhythm,
    loop_facts,
    poller_in_words,
    restarts_in_words,
    rhythm_of,
)
from notgreen.text.wording import count, local_time

_SHOWN = "{{.State.Status}} restarts={{.RestartCount}} exit={{.State.ExitCode}}"


def judge_container(container: Container, moment: Moment) -> Finding:
    rhythm = rhythm_of(container, None, moment)
    shown = _trouble(container, rhythm)
    name = shlex.quote(container.subject)
    rows = [
        ("image", container.image),
        ("last start", local_time(container.started_at) if container.started_at else ""),
        ("last exit", container.exit),
    ]
    return container.finding(
        shown.state,
        says=container.says,
        really=shown.really,
        facts=loop_facts(container, rhythm),
        fixes=["restart"],
        quote=container.complaint if shown.state in ("crash-loop", "failed", "down") else "",
        measures={"restarts": container.restarts} if container.phase != "stopped" else {},
        evidence=Evidence(
            says_from=f"{container.client} ps",
            really_from="the engine's RestartCount and State for it",
            blocks=[Pairs("Container", [row for row in rows if row[1]])],
            remedy=shown.remedy,
            snippet=f"{container.client} logs --tail 50 {name}" if shown.remedy else "",
            command=f"{container.client} inspect --format '{_SHOWN}' {name}",
        ),
    )


def _trouble(container: Container, rhythm: Rhythm) -> Trouble:
    mend = "Mend what its log complains of, then restart it."
    if rhythm.kind == "loop":
        ending = container.exit or "it keeps going down"
        return Trouble("crash-loop", f"{restarts_in_words(container, rhythm)}: {ending}", mend)
    if container.phase == "failed":
        return Trouble("failed", container.exit, mend)
    if container.unhealthy:
        return Trouble("down", "runs, and fails its own health check", mend)
    if container.phase == "stopped":
        return Trouble("stopped", container.exit or "not running")
    if rhythm.kind == "poller":
        return Trouble("poller", poller_in_words(rhythm), "Nothing is wrong if that is its design.")
    if container.restarts:
        really = f"{count(container.restarts, 'restart')}, steady now"
        return Trouble("restarted", really, "Its log tells why it went down.")
    return Trouble("running", "no restarts")
