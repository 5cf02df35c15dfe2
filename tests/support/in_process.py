"""Calls a reader and its rule directly, where a whole `check` for each case would be slow."""

import importlib
import time

from notgreen.access.accounts import calling_user
from notgreen.config.loading import parse_config
from notgreen.model.past import Past
from notgreen.readings.base import Unjudged
from notgreen.readings.scope import Scope
from notgreen.rules.base import Moment, Readings


def scope_of(home, config="", **fields):
    return Scope(
        home=home.path,
        user=calling_user(),
        config=parse_config(config),
        state_dir=home / ".local/state/notgreen",
        **fields,
    )


def judged(pane, readings, now=None, config="", past=None):
    """The findings by subject."""
    moment = Moment(now=now or time.time(), config=parse_config(config), past=Past(past))
    rule = importlib.import_module(f"notgreen.rules.{pane}")
    findings = [*rule.judge(Readings(readings), moment)] + [
        each.finding("unknown", says="", really=each.reason)
        for each in readings
        if isinstance(each, Unjudged)
    ]
    return {finding.subject: finding for finding in findings}


def states_of(findings):
    return {subject: finding.state for subject, finding in findings.items()}
