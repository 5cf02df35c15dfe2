"""Logins that have ended, or soon will. One that can be refreshed has no end."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from notgreen.model.evidence import Evidence
from notgreen.model.findings import Finding, instant
from notgreen.readings.model_turns import EndingLogin, Login
from notgreen.readings.models import ConfiguredModel
from notgreen.rules.base import Moment, Trouble
from notgreen.text.wording import clock_time, duration


def outlived_logins(models: Iterable[ConfiguredModel]) -> set[str]:
    """Those whose models have answered since their end, with a key from somewhere else."""
    return {
        login.id
        for model in models
        if (login := model.login) and login.ends_at and (model.last_success or 0) > login.ends_at
    }


def login_troubles(model: ConfiguredModel, moment: Moment) -> Iterator[Trouble]:
    if model.login and (trouble := _trouble(model.login, moment)):
        yield trouble


def spare_logins(
    endings: Iterable[EndingLogin], shown_ids: set[str], moment: Moment
) -> Iterator[Finding]:
    """Those that no model depends on. A tool may, so each is an alarm for a while."""
    for ending in endings:
        login = ending.login
        if login.id in shown_ids or not (trouble := _trouble(login, moment)):
            continue
        long_ago = login.ends_at and login.ends_at < moment.now - moment.config.models.errors_within
        if ending.replaced:
            trouble = Trouble("unused", f"{trouble.really} Another login takes its place.")
        else:
            really = f"{trouble.really} No model depends on it."
            remedy = "Log in again if anything else needs it, or remove the login."
            state = "unused" if long_ago else trouble.state
            trouble = replace(trouble, state=state, really=really, remedy=remedy)
        yield ending.finding(
            trouble.state,
            says="stored",
            really=trouble.really,
            facts={"agents": ending.agents, "primary_for": [], **login_facts(login)},
            evidence=Evidence(
                really_from=login.origin, remedy=trouble.remedy, snippet=trouble.snippet
            ),
        )


def login_facts(login: Login | None) -> dict[str, str | None]:
    return {"login": login.name, "login_ends": iso(login.ends_at)} if login else {}


def iso(epoch: float | None) -> str | None:
    return f"{instant(epoch):%Y-%m-%dT%H:%M:%SZ}" if epoch and epoch < 1e11 else None


def _trouble(login: Login, moment: Moment) -> Trouble | None:
    left = login.lasts_until - moment.now
    if login.refresh_failed:
        when = f" at {clock_time(login.ends_at, moment.now)}" if login.ends_at else ""
        really = f"The login {login.name} has expired. Refreshing it failed{when}."
    elif left <= 0:
        really = f"The login {login.name} expired at {clock_time(login.lasts_until, moment.now)}."
    elif left <= moment.config.models.login_notice:
        really = f"The login {login.name} expires in {duration(left)}, and cannot be refreshed."
        return Trouble("login-expiring", really, "Log in again before then.", login.renew)
    else:
        return None
    return Trouble("login-expired", really, "Log in again.", login.renew)
