import fcntl
import json
import os
import signal
import subprocess
import tempfile

import pytest

from notgreen.access import commands
from notgreen.engine.watch_status import watch_findings
from tests.support import NOTGREEN, eventually
from tests.support.budget import LONG, SHORT, plant_budget
from tests.support.stand_ins import http_server, program

pytestmark = pytest.mark.slow

QUICK = '[refresh]\npoll = "1s"\n[watch]\ndebounce = 0\nrecover_after = 0\nretry_after = "200ms"\n'


def upkeep(home):
    return {row["subject"]: row for row in home.check("--only", "upkeep")["findings"]}


def kinds(server):
    return [request.json()["kind"] for request in server.requests]


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_restart_neither_repeats_an_alert_nor_loses_one(home, watch, ending):
    with http_server({"/hook": (500, "down")}) as server:
        notes = plant_budget(home, before=QUICK, after=f'[[alert]]\nwebhook = "{server.url}/hook"')
        first = watch()
        eventually(lambda: len(server.requests) > 1)
        failing = eventually(lambda: upkeep(home).get("alert webhook"))
        assert (failing["state"], failing["quote"]) == ("undeliverable", "it answered HTTP 500")
        first.send_signal(ending)
        first.wait()

        lost = server.requests[0].json()
        server.requests.clear()
        server.routes["/hook"] = "ok"
        second = watch()
        eventually(lambda: server.requests)
        assert server.requests[0].json() == lost and "notes.md is truncated" in lost["title"]
        second.terminate()
        second.wait()

        notes.write_text(SHORT)
        watch()
        eventually(lambda: "recovery" in kinds(server))
        assert kinds(server) == ["alert", "recovery"]
        assert "alert webhook" not in upkeep(home)


def test_a_console_learns_that_watch_has_stopped_unless_it_was_on_purpose(home, watch):
    plant_budget(home, before=QUICK)
    assert "watch" not in upkeep(home)
    for ending, expected in ((signal.SIGTERM, ["watch-stopped"]), (signal.SIGINT, [])):
        process = watch()
        eventually(lambda: upkeep(home).get("watch", {}).get("state") == "ok")
        process.send_signal(ending)
        assert process.wait() == 0
        assert [row["state"] for row in upkeep(home).values()] == expected


@pytest.mark.parametrize(("silent", "state"), [(30, "ok"), (600, "watch-stopped")])
def test_a_watch_that_was_killed_is_missed(silent, state):
    notes = {"watch": {"pid": 1, "at": 1000.0, "every": 20.0}}
    assert [row.state for row in watch_findings(notes, 1000.0 + silent)] == [state]


def test_a_log_that_nobody_reads_holds_up_no_alert_and_no_exit(home):
    unread, log = os.pipe()
    os.write(log, b"x" * fcntl.fcntl(log, fcntl.F_GETPIPE_SZ))
    with http_server({"/hook": "ok"}) as server:
        plant_budget(home, before=QUICK, after=f'[[alert]]\nwebhook = "{server.url}/hook"')
        process = subprocess.Popen([*NOTGREEN, "watch"], stdout=log)
        try:
            eventually(lambda: kinds(server) == ["alert"])
            process.terminate()
            assert process.wait(30) == 0
        finally:
            process.kill()
            os.close(unread)
            os.close(log)


def test_a_second_watch_is_refused(home, watch):
    watch()
    done = home.run("watch")
    assert done.returncode == 3 and "another" in done.stderr


def test_the_heartbeat_is_fetched(home, watch):
    with http_server({"/ping": "ok"}) as server:
        beat = f'heartbeat_url = "{server.url}/ping"\nheartbeat_every = "100ms"'
        plant_budget(home, before=QUICK + beat)
        watch()
        eventually(lambda: len(server.requests) >= 3)


def test_a_command_gets_odd_names_as_text_and_only_the_verdicts_that_it_asks_for(home, watch):
    name = '-$(touch ran) `id` "q".md'
    home.write(name, LONG)
    body = """
        heard = [sys.stdin.read(), os.environ["NOTGREEN_TITLE"]]
        Path(args[0]).write_text(json.dumps(heard))
    """
    tell = program(home, "tell", body)
    channels = "".join(
        f'[[alert]]\nname = "{verdict}"\nverdicts = ["{verdict}"]\n'
        f'command = ["{tell.path}", "{home / verdict}"]\n'
        for verdict in ("warn", "fail")
    )
    home.configure(
        f"{QUICK}[[budget]]\npath = {json.dumps(f'~/{name}')}\nmax_chars = 9\n{channels}"
    )
    watch()
    heard = eventually(lambda: (home / "fail").exists() and (home / "fail").read_text())
    given, title = json.loads(heard)
    assert json.loads(given)["findings"][0]["subject"] == name and name in title
    assert "garage" not in given and not (home / "warn").exists()


def test_a_test_alert_goes_through_every_channel_and_names_the_one_that_fails(home):
    with http_server({"/hook": "ok", "/apprise": "ok"}) as server:
        home.configure(
            f'[[alert]]\nwebhook = "{server.url}/hook"\nheaders = {{ X-Key = "${{HOOK_KEY}}" }}\n'
            f'[[alert]]\napprise = "json://127.0.0.1:{server.port}/apprise"\n'
            f'[[alert]]\nname = "gone"\nwebhook = "{server.url}/T0-hush-hush"\n'
        )
        done = home.run("watch", "--test-alert", env={"HOOK_KEY": "open-sesame"})
    assert done.returncode == 2
    assert done.stdout == "webhook: sent\napprise: sent\ngone: FAILED: it answered HTTP 404\n"
    assert server.requests[0].headers["x-key"] == "open-sesame"
    assert "a test from notgreen" in server.requests[1].json()["title"]


def test_alerts_still_go_out_when_history_is_corrupt(home, watch):
    home.write(".local/state/notgreen/history.sqlite", "not a database" * 100)
    with http_server({"/hook": "ok"}) as server:
        plant_budget(home, before=QUICK, after=f'[[alert]]\nwebhook = "{server.url}/hook"')
        watch()
        assert eventually(lambda: kinds(server)) == ["alert"]


@pytest.mark.rig("with-systemd")
def test_one_command_installs_the_unit_and_another_removes_it(home, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", os.environ["UNIT_DIR"].removesuffix("/systemd/user"))
    odd = home.write("100% $odd dir/config.toml", QUICK)
    flags = ["--config", odd, "--history", home / "history"]
    subprocess.run(["systemctl", "--user", "import-environment", "HOME", "NOTGREEN_WITHOUT"])

    def states():
        rows = home.check("--only", "upkeep", *flags).rows(subject="watch")
        return [row["state"] for row in rows]

    done = home.run("watch", "--install", *flags)
    assert done.returncode == 0, done.stderr
    eventually(lambda: states() == ["ok"])
    assert home.run("watch", "--uninstall", *flags).returncode == 0
    assert states() == [] and "notgreen-watch.service" not in os.listdir(os.environ["UNIT_DIR"])


def test_a_command_needs_no_room_on_any_disk(home, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(home / "nowhere"))
    assert commands.run(["cat"], stdin="the disk is full", timeout=20).stdout == "the disk is full"
