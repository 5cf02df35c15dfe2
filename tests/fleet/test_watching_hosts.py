"""One `watch` for several boxes, over a real sshd."""

import subprocess
from contextlib import contextmanager

import pytest

from notgreen.model.ids import parts_of
from tests.support import NOTGREEN, eventually
from tests.support.budget import ID, SHORT, plant_budget
from tests.support.stand_ins import http_server


@contextmanager
def watching(*hosts):
    flags = [word for host in hosts for word in ("--host", host)]
    with subprocess.Popen([*NOTGREEN, "watch", *flags], stdout=subprocess.DEVNULL) as watch:
        try:
            yield
        finally:
            watch.terminate()


@pytest.mark.slow
def test_alarms_arrive_by_box_and_a_silent_box_is_one_alert_and_no_recovery(home, ssh_host):
    nas, attic = ssh_host("nas"), ssh_host("attic")
    notes = plant_budget(nas.home)
    plant_budget(attic.home, SHORT)
    with http_server({"/": "ok"}) as server:

        def heard():
            sent = [request.json() for request in server.requests]
            return [(each["kind"], row["id"]) for each in sent for row in each["findings"]]

        settings = "[watch]\ndebounce = 0\nrecover_after = 0\n"
        settings += f'[[alert]]\nwebhook = "{server.url}/"\n'
        home.configure(settings)
        alarm, connection = f"nas:{ID}", "nas:units/notgreen/connection"
        with watching("nas", "attic"):
            assert eventually(heard) == [("alert", alarm)]
            assert server.requests[0].json()["findings"][0]["host"] == "nas"

        # The new watch has never seen that box's rows, and must not take them for gone.
        keys = nas.authorized_keys.read_text()
        nas.authorized_keys.write_text("")
        with watching("nas", "attic"):
            eventually(lambda: heard()[1:])
            assert "nas: connection is lost" in server.requests[1].json()["title"]
            nas.authorized_keys.write_text(keys)
            eventually(lambda: heard()[2:])
            assert "recovered" in server.requests[2].json()["title"]
            notes.write_text(SHORT)
            eventually(lambda: heard()[3:])
            assert heard()[1:] == [
                ("alert", connection),
                ("recovery", connection),
                ("recovery", alarm),
            ]

            home.configure(settings + '[[host]]\nname = "attic"\ncommand = ["no-such-program"]\n')
            assert eventually(lambda: heard()[4:]) == [("alert", "attic:units/notgreen/connection")]


@pytest.mark.parametrize("host", ["", "nas:", "ssh://me@nas:22:", "[::1]:"])
def test_an_id_names_its_box_whatever_else_it_holds(host):
    assert parts_of(f"{host}chats/toy/agent:main/x") == (host, "chats", "toy/agent:main/x")
