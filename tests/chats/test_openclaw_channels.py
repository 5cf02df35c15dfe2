"""OpenClaw's accounts, against a server on loopback that answers as its gateway does."""

import json
import os
import threading
import time

import pytest
from websockets.sync.server import serve

from tests.chats.reading import ago, iso, openclaw_rows
from tests.support.in_process import states_of

TOKEN = "gateway-token-of-the-test"
CONFLICT = "Telegram getUpdates conflict: Conflict: terminated by other getUpdates request"


def ms(seconds_ago):
    return int(ago(seconds_ago) * 1000)


class Gateway:
    """This process stands for it, by holding the lock file open."""

    def __init__(self, home):
        self.home, self.accounts, self.failing, self.requests = home, {}, [], []
        self.server = serve(self._talk, "127.0.0.1", 0, process_request=self._http)
        self.port = self.server.socket.getsockname()[1]
        lock = {"pid": os.getpid(), "port": self.port}
        self.lock = home.write(".openclaw/tmp/openclaw-0/gateway.state.lock", lock)
        self.configure()

    def configure(self, telegram=None, token=TOKEN, **settings):
        settings["gateway"] = {"port": self.port, "auth": {"mode": "token", "token": token}}
        settings["channels"] = {"telegram": telegram or {"botToken": "201:bot-token-of-the-test"}}
        settings["logging"] = {"file": str(self.home / "openclaw.log")}
        self.home.write(".openclaw/openclaw.json", settings)

    def says(self, account="default", **fields):
        healthy = {"running": True, "connected": True, "lastStartAt": ms(9000)}
        self.accounts[account] = {"accountId": account, **healthy, **fields}

    def logs(self, when, message, subsystem="channels/telegram"):
        meta = {"name": json.dumps({"subsystem": subsystem}), "logLevelName": "ERROR"}
        with (self.home / "openclaw.log").open("a") as log:
            print(json.dumps({"time": iso(ago(when)), "message": message, "_meta": meta}), file=log)

    def clashes(self, *times):
        for when in times:
            self.logs(when, f"[telegram][diag] isolated polling ingress failed: {CONFLICT}")
            self.logs(when, "Telegram isolated polling ingress failed; restarting in 30.77s.")

    def row(self, subject="telegram"):
        return openclaw_rows(self.home)[subject]

    def _http(self, connection, request):
        ready = {"ready": not self.failing, "failing": self.failing}
        body = {"/": None, "/readyz": ready}.get(request.path, {"ok": True})
        return body and connection.respond(200, json.dumps(body))

    def _talk(self, line):
        line.send(json.dumps({"type": "event", "event": "connect.challenge"}))
        for request in map(json.loads, line):
            self.requests.append(request)
            answer = {"id": request["id"], "error": {"message": "unauthorized"}}
            if request["params"].get("auth", {"token": TOKEN}) == {"token": TOKEN}:
                listed = {"telegram": list(self.accounts.values())} if self.accounts else {}
                answer |= {"ok": True, "payload": {"channelAccounts": listed}}
            line.send(json.dumps(answer))


@pytest.fixture
def gateway(home):
    gateway = Gateway(home)
    threading.Thread(target=gateway.server.serve_forever, daemon=True).start()
    with gateway.server, gateway.lock.open() as gateway.held:
        yield gateway


DOWN = {"running": False, "connected": False}
HEARD = "lastTransportActivityAt"
STATUSES = {
    "a quiet bot": ("listening", lambda: {"lastTransportActivityAt": ms(25)}),
    "hung polling": ("deaf", lambda: {"lastTransportActivityAt": ms(610)}),
    "a quiet webhook": (
        "listening",
        lambda: {"lastTransportActivityAt": ms(900), "mode": "webhook"},
    ),
    "a refused token": ("logged-out", lambda: DOWN | {"lastError": "Unauthorized"}),
    "an unlinked phone": ("logged-out", lambda: DOWN | {"linked": False}),
    "giving up": ("disconnected", lambda: DOWN | {"terminalDisconnect": True, "lastStopAt": ms(1)}),
    "a blip": ("unproven", lambda: {"connected": False, "lastDisconnect": {"at": ms(20)}}),
    "an outage": ("disconnected", lambda: {"connected": False, "lastDisconnect": {"at": ms(310)}}),
    "an outage with a try just now": (
        "disconnected",
        lambda: {"connected": False, "lastDisconnect": {"at": ms(5)}, HEARD: ms(400)},
    ),
    "a restart, long after a blip": (
        "unproven",
        lambda: {
            "connected": False,
            "lastDisconnect": {"at": ms(5000)},
            "lastConnectedAt": ms(4990),
            "lastStartAt": ms(2),
        },
    ),
    "a start that was skipped": (
        "disconnected",
        lambda: DOWN | {"lastStartAt": None, "lastError": "its secret is unavailable"},
    ),
    "a first poll": ("unproven", lambda: {"connected": False, "lastStartAt": ms(5)}),
    "a token that is not found": ("disconnected", lambda: DOWN | {"configured": False}),
    "no word of a connection": ("unproven", lambda: {"connected": None}),
    "a disabled account": ("off", lambda: DOWN | {"enabled": False}),
}


@pytest.mark.parametrize("name", STATUSES)
def test_what_the_gateway_says(gateway, name):
    state, fields = STATUSES[name]
    gateway.says(**fields())
    row = gateway.row()
    assert row.state == state
    assert row.fixes == (["restart"] if row.verdict == "fail" else [])


def test_a_channel_that_the_gateway_does_not_run(gateway):
    assert gateway.row().state == "disconnected"


def test_a_linked_phone_whose_plugin_is_gone(gateway):
    settings = json.loads((gateway.home / ".openclaw/openclaw.json").read_text())
    gateway.home.write(".openclaw/openclaw.json", settings | {"channels": {"whatsapp": {}}})
    assert gateway.row("whatsapp").state == "unproven"
    gateway.home.write(".openclaw/credentials/whatsapp/default/creds.json", {})
    assert gateway.row("whatsapp").state == "disconnected"


def test_two_blips_with_no_look_between_them_are_no_outage(gateway):
    gateway.says(connected=False, lastDisconnect={"at": ms(5000)})
    gateway.row()
    gateway.says(connected=False, lastDisconnect={"at": ms(5)}, lastConnectedAt=ms(4990))
    assert gateway.row().state == "unproven"


def test_a_token_in_env_alone_is_a_channel_only_where_the_gateway_starts_it(gateway):
    gateway.home.write(".openclaw/.env", "DISCORD_BOT_TOKEN=a-token-for-some-skill")
    assert gateway.row("discord").state == "off"
    gateway.held.close()
    assert gateway.row("discord").state == "unproven"
    gateway.logs(60, "[default] channel exited: Unauthorized", "channels/discord")
    assert gateway.row("discord").state == "logged-out"


def test_it_asks_only_to_read(gateway):
    gateway.row()
    connect, status = gateway.requests
    assert connect["params"]["scopes"] == ["operator.read"]
    assert (status["method"], status["params"]) == ("channels.status", {})


def test_a_process_that_does_not_provably_serve_the_folder_is_given_no_token(gateway):
    gateway.held.close()
    assert (gateway.row().state, gateway.requests) == ("unproven", [])


def test_a_gateway_that_refuses_us_is_not_asked_again_and_readyz_stands_in(gateway):
    gateway.configure(token="another-token-altogether")
    assert (gateway.row().state, len(gateway.requests)) == ("unproven", 1)
    gateway.failing = ["telegram"]
    assert (gateway.row().state, len(gateway.requests)) == ("disconnected", 1)


@pytest.mark.parametrize(
    ("times", "state"),
    [((20,), "listening"), ((140, 80, 20), "contested"), ((520, 460, 400), "listening")],
)
def test_two_pollers_take_turns_at_being_connected(gateway, times, state):
    gateway.says()
    gateway.clashes(*times)
    assert gateway.row().state == state


def test_a_clash_is_laid_on_the_account_that_polls_again(gateway):
    gateway.configure({"accounts": {"family": {}, "shop": {}}})
    gateway.says("family")
    gateway.says("shop")
    gateway.clashes(140)
    gateway.logs(
        109, "[telegram][diag] isolated polling ingress started spool=/s/ingress-spool-shop"
    )
    gateway.clashes(80, 20)
    assert states_of(openclaw_rows(gateway.home)) == {
        "telegram": "listening",
        "telegram:shop": "contested",
    }


def test_a_refusal_outlasts_its_log_line_until_a_start_succeeds(gateway):
    gateway.held.close()
    gateway.logs(60, "[default] channel exited: Unauthorized | worker exited with code 1")
    assert gateway.row().state == "logged-out"
    (gateway.home / "openclaw.log").unlink()
    assert gateway.row().state == "logged-out"
    with gateway.lock.open():
        gateway.says(connected=False, lastStartAt=ms(1))
        assert gateway.row().state == "logged-out"
        gateway.says()
        assert gateway.row().state == "listening"


def test_in_saved_files_a_later_start_ends_a_refusal_and_a_copied_line_is_none(gateway):
    gateway.logs(600, "[default] channel exited: Unauthorized")
    gateway.logs(300, "[default] starting provider (@bot)")
    gateway.logs(200, "[default] channel exited: Unauthorized", subsystem="openclaw")
    assert openclaw_rows(gateway.home, now=ago(400))["telegram"].state == "logged-out"
    assert openclaw_rows(gateway.home, now=time.time())["telegram"].state == "unproven"
    assert gateway.requests == []


def test_a_dead_gateway_is_the_one_alarm(gateway):
    gateway.server.shutdown()
    gateway.lock.unlink()
    checked = gateway.home.check("--only", "units,chats")
    down = checked.row(pane="units")
    assert (down["state"], checked.row(pane="chats")["cause"]) == ("down", down["id"])


def test_accounts_serve_the_agents_that_bindings_give_them(gateway):
    def bound(agent, **match):
        return {"agentId": agent, "match": {"channel": "telegram", **match}}

    gateway.configure(
        {"defaultAccount": "home", "accounts": {"home": {}, "Shop": {}, "spare": {}}},
        agents={"list": [{"id": name} for name in ("main", "shop", "kids")]},
        bindings=[bound("shop", accountId="shop"), bound("kids", peer={"id": "-5"})],
    )
    assert {name: row.facts["agents"] for name, row in openclaw_rows(gateway.home).items()} == {
        "telegram": ["main", "kids"],
        "telegram:shop": ["shop"],
        "telegram:spare": ["main"],
    }
