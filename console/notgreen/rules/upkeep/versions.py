"""Running against installed, and on request against the latest release."""

from notgreen.model.evidence import Evidence, Pairs
from notgreen.model.findings import Finding
from notgreen.readings.upkeep import LatestRelease, Versions, version_order


def judge_versions(versions: Versions, release: LatestRelease | None) -> Finding:
    running, installed = versions.running, versions.installed
    latest = release.version if release else ""
    known = {"running": running, "installed": installed, "latest": latest}
    rows = [(label, version) for label, version in known.items() if version]
    evidence = Evidence(
        says_from=versions.installed_from,
        really_from=versions.running_from or versions.installed_from,
        blocks=[Pairs("Versions", rows)],
        command=versions.command,
    )
    state, really = "ok", f"It runs {running}." if running else f"{installed} is installed."
    own = max(running, installed, key=version_order)
    if release and version_order(own) < version_order(latest):
        state, really = "behind", f"{latest} has been released, and this is {own}."
        evidence.remedy = "Upgrade and restart it. The new release may fix what you are seeing."
        evidence.snippet, evidence.command = versions.upgrade, release.command
    elif running and version_order(running) < version_order(installed):
        state, really = "behind", f"It still runs {running}, although {installed} is installed."
        evidence.remedy = "It keeps running the old code until you restart it, here or in Units."
        evidence.snippet = versions.restart
    facts = {label: version or None for label, version in known.items()}
    return versions.finding(
        state, says=installed or running, really=really, facts=facts, evidence=evidence
    )
