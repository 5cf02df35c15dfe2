"""The rule for a Docker or Podman container."""

import shlex

from notgreen.model.evidence import Evidence, Pairs
from notgreen.model.findings import Finding
from notgreen.readings.units import Container
from notgreen.rules.base import Moment, Trouble
from notgreen.rules.units.loops import (
    Rhythm,
    loop_facts,
    loop_in_words,
    poller_in_words,
    restarts_in_words,
    rhythm_of,
)
from notgreen.text.wording import local_time

_SHOWN = "{{.State.Status}} restarts={{.RestartCount}} exit={{.State.ExitCode}}"


def judge_container(container: Container, moment: Moment) -> Finding:
    rhythm = rhythm_of(container, None, moment)
    shown = _trouble(container, rhythm, moment.now)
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
            really_from="its restart count and state, as the engine gives them",
            blocks=[Pairs("Container", [row for row in rows if row[1]])],
            remedy=shown.remedy,
            snippet=f"{container.client} logs --tail 50 {name}" if shown.remedy else "",
            command=f"{container.client} inspect --format '{_SHOWN}' {name}",
        ),
    )


def _trouble(container: Container, rhythm: Rhythm, now: float) -> Trouble:
    repair = "Fix the error in its log, then restart it."
    if rhythm.kind == "loop":
        return Trouble("crash-loop", loop_in_words(container, rhythm), repair)
    how = f" ({container.exit})" if container.exit else ""
    if container.phase == "failed":
        return Trouble("failed", f"It failed{how}, and will not be started again.", repair)
    if container.unhealthy:
        return Trouble("down", "It is running, but fails its own health check.", repair)
    if container.phase == "stopped":
        return Trouble("stopped", f"It is not running{how}.")
    if container.starting:
        return Trouble("starting", "It is starting, and has not passed its health check yet.")
    if rhythm.kind == "poller":
        return Trouble("poller", poller_in_words(rhythm), "Nothing is wrong if it is meant to.")
    if container.restarts:
        return Trouble("restarted", restarts_in_words(container, now), "Its log says why it ended.")
    return Trouble("running", "It is running, with no restarts.")
