"""Settings that look right and do little: a narrow scope, and routing that hardly fires."""

import json

from notgreen.config.upkeep import Upkeep
from notgreen.model.evidence import Evidence, Lines, Table
from notgreen.model.findings import Finding
from notgreen.readings.setup import ConfigFile
from notgreen.readings.upkeep import PluginScope, Routing
from notgreen.text.wording import count, duration

_PROJECTS_SHOWN = 12


def judge_scope(scope: PluginScope, rejected: ConfigFile | None) -> Finding:
    """`rejected` is the settings file that enables it, if none of that file is in effect."""
    facts = {"everywhere": scope.everywhere, "repositories": scope.repositories}
    evidence = Evidence(
        says_from="the plugin's own data, which looks healthy wherever it runs",
        really_from=scope.settings_path,
        command=scope.command,
    )
    if scope.everywhere and rejected:
        evidence.remedy = f"Correct {rejected.path}."
        return scope.finding(
            "narrow-scope",
            says="enabled",
            really=f"It is enabled in {rejected.subject}, which {rejected.program} ignores.",
            facts=facts | {"everywhere": False},
            cause=rejected.id,
            evidence=evidence,
        )
    if scope.everywhere and not scope.hooks_disabled:
        really = "It is enabled for every repository."
        return scope.finding("ok", says="enabled", really=really, facts=facts, evidence=evidence)
    evidence.remedy = f"Enable it for every repository in {scope.settings_path}."
    evidence.snippet = f'"enabledPlugins": {json.dumps({scope.plugin: True})}'
    if scope.hooks_disabled:
        really = "It records nothing, because all hooks are disabled."
        evidence.remedy = f"Turn hooks back on in {scope.settings_path}."
        evidence.snippet = '"disableAllHooks": false'
    elif scope.everywhere is False:
        really = "It is turned off in the user's settings, which stops its worker everywhere."
    elif scope.repositories:
        few = count(len(scope.repositories), "repository", "repositories")
        really = f"It is enabled for only {few}, and records nothing elsewhere."
    elif scope.projects:
        really = "It runs only where a repository enables it, and records nothing elsewhere."
    else:
        really = f"{scope.program} never calls it, because it was installed without hooks."
        evidence.remedy = "Install it as a plugin. `npm install` alone registers no hooks."
        evidence.snippet = scope.install
    if scope.repositories:
        evidence.blocks.append(Lines("Installed for", scope.repositories))
    if rows := [[name, f"{n:,}"] for name, n in list(scope.projects.items())[:_PROJECTS_SHOWN]]:
        evidence.blocks.append(Table("Where it has recorded", ["project", "observations"], rows))
    return scope.finding(
        "narrow-scope", says="installed", really=really, facts=facts, evidence=evidence
    )


def judge_routing(routing: Routing, limits: Upkeep) -> Finding:
    total, cheap, window = sum(routing.calls.values()), routing.cheap_calls, limits.routing_window
    percent = 100 * cheap / total if total else 0.0
    rows = [[model, f"{calls:,}", f"{calls / total:.0%}"] for model, calls in routing.calls.items()]
    evidence = Evidence(
        says_from=routing.settings_path,
        really_from=routing.database,
        blocks=[Table(f"Calls in {duration(window)}", ["model", "calls", "share"], rows)]
        if rows
        else [],
        command=routing.command,
    )
    share = f"{cheap:,} of {count(total, 'call')} in {duration(window)}"
    state, really = "ok", f"The cheap model took {share}."
    if routing.off:
        really = routing.off
    elif total < limits.routing_min_calls:
        really = f"It made {count(total, 'call')} in {duration(window)}, too few to cost much."
    elif percent < limits.unrouted_percent:
        state, really = "unrouted", f"The cheap model took only {share} ({percent:.0f}%)."
        evidence.remedy = (
            f"To pay less, make the cheap model the default in {routing.settings_path}. Its "
            "observations are less detailed. At present it gets only work that consists of "
            f"reading, which is rare while you edit, so most calls go to {routing.model}."
        )
        evidence.snippet = routing.snippet
    return routing.finding(
        state,
        says="no tiers" if routing.off else "routing on",
        really=really,
        facts={
            "calls": routing.calls,
            "cheap_calls": cheap,
            "unattributed": routing.unattributed,
            "model": routing.model,
            "cheap_model": routing.cheap_model,
        },
        evidence=evidence,
    )
