"""Logins that have ended, beside those that only look so."""

import json

import pytest

from tests.models.recording import DAY, HOUR, hermes_rows, iso, ms, openclaw_rows, store_auth, turns
from tests.support.in_process import states_of
from tests.support.openclaw_home import RELEASES, OpenClawHome

SECRET = "very-secret-login-token"
FENCE = "openclaw-oauth-refresh-fence:v1:0:{}refresh:0"


def token(ago, provider="a"):
    return {"type": "token", "provider": provider, "token": SECRET, "expires": ms(ago)}


def oauth(refresh=SECRET, expires=None):
    fields = {"access": SECRET, "refresh": refresh, "expires": expires or ms(HOUR)}
    return {"type": "oauth", "provider": "a", **fields}


def claw_on(home, release="2026.9.6", **settings):
    defaults = {"model": "a/big", "heartbeat": {"model": "a/small"}}
    claw = OpenClawHome(home, release, agents={"defaults": defaults}, **settings)
    claw.chat("empty")
    return claw


@pytest.mark.parametrize("release", RELEASES)
def test_a_dead_login_is_one_alarm_that_names_it(home, release):
    store_auth(claw_on(home, release), {"a:me": token(HOUR)})
    rows = openclaw_rows(home)
    assert states_of(rows) == {"a/big": "login-expired", "a/small": "login-expired"}
    assert (rows["a/big"].cause, rows["a/small"].cause) == (None, rows["a/big"].id)
    assert "a:me" in rows["a/big"].really
    assert SECRET not in repr(rows)


@pytest.mark.parametrize(
    ("profile", "state"),
    [
        (token(-2 * DAY), "login-expiring"),
        (token(-4 * DAY), "unprobed"),
        (oauth(), "unprobed"),
        (oauth(refresh=None), "login-expired"),
        (oauth(FENCE.format("failed:"), 1), "login-expired"),
        (oauth(FENCE.format(""), 1), "unprobed"),
        ({"type": "api_key", "provider": "a", "key": SECRET}, "unprobed"),
    ],
)
def test_only_a_login_that_cannot_be_refreshed_ends(home, profile, state):
    store_auth(claw_on(home), {"a:me": profile})
    assert openclaw_rows(home)["a/big"].state == state


@pytest.mark.parametrize(("failed_ago", "state"), [(60, "login-expired"), (2 * HOUR, "unprobed")])
def test_an_older_release_logs_its_failed_refresh(home, failed_ago, state):
    line = {"message": "OAuth token refresh failed for a: no", "time": iso(failed_ago)}
    log = home.write("claw.log", json.dumps(line))
    store_auth(claw_on(home, "2026.4.15", logging={"file": str(log)}), {"a:me": oauth()})
    assert openclaw_rows(home)["a/big"].state == state


def test_a_login_that_no_model_depends_on_has_its_own_row_for_a_while(home):
    claw = claw_on(home)
    profiles = {
        "a:old": token(HOUR),
        "a:new": oauth(),
        "b:lately": token(HOUR, "b"),
        "c:long-ago": token(8 * DAY, "c"),
        "d:fine": token(-30 * DAY, "d"),
    }
    store_auth(claw, profiles)
    assert states_of(openclaw_rows(home)) == dict.fromkeys(["a/big", "a/small"], "unprobed") | {
        "a:old": "unused",
        "b:lately": "login-expired",
        "c:long-ago": "unused",
    }


def test_a_working_login_that_the_order_leaves_out_is_no_help(home):
    store_auth(
        claw_on(home, auth={"order": {"a": ["a:old"]}}), {"a:old": token(HOUR), "a:new": oauth()}
    )
    assert openclaw_rows(home)["a/big"].state == "login-expired"


def test_models_that_have_answered_since_have_another_key(home):
    claw = claw_on(home)
    claw.chat("main", *turns("a/big"))
    store_auth(claw, {"a:me": token(2 * HOUR)})
    expected = {"a/big": "ok", "a/small": "unprobed", "a:me": "login-expired"}
    assert states_of(openclaw_rows(home)) == expected


def test_a_real_store_with_a_token_and_a_login_that_can_be_refreshed(capture):
    """The token ends on 2027-12-26. The other login is already past its date."""
    home = capture("traffic-openclaw")
    for now, expected in {
        home.now: [],
        "2027-12-24T00:00:00Z": [("spare:manual", "login-expiring")],
        "2027-12-27T00:00:00Z": [("spare:manual", "login-expired")],
    }.items():
        home.now = now
        alarms = home.check("--only", "models").alarms()
        assert [(row["subject"], row["state"]) for row in alarms] == expected


RELOGIN = {"last_auth_error": {"relogin_required": True, "at": iso(HOUR)}}
DEAD = {"auth_type": "oauth", "refresh_token": SECRET, "last_status": "dead"}


@pytest.mark.parametrize(
    ("stored", "state"),
    [
        ({"providers": {"nous": RELOGIN}}, "login-expired"),
        (
            {"providers": {"nous": RELOGIN | {"access_token": SECRET, "obtained_at": iso(60)}}},
            "unprobed",
        ),
        ({"providers": {"spotify": RELOGIN}}, "unprobed"),
        ({"credential_pool": {"nous": [DEAD]}}, "login-expired"),
        ({"credential_pool": {"nous": [DEAD, DEAD | {"last_status": "exhausted"}]}}, "unprobed"),
        (
            {"credential_pool": {"nous": [{"auth_type": "oauth", "expires_at_ms": ms(-DAY)}]}},
            "login-expiring",
        ),
    ],
)
def test_hermes(home, stored, state):
    home.write(".hermes/config.yaml", {"model": {"default": "big", "provider": "nous"}})
    home.write(".hermes/auth.json", stored)
    assert states_of(hermes_rows(home)) == {"big": state}
