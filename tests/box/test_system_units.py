"""An ordinary user, systemd as PID 1, and polkit."""

import pytest

from tests.box.machine import until

UNIT = """\
[Service]
ExecStart=/bin/sh -c 'test -e /run/repaired && exec sleep infinity; echo "no database"; exit 3'
Restart=always
RestartSec=5
"""
RULE = """\
polkit.addRule(function (action, subject) {
    if (action.id == "org.freedesktop.systemd1.manage-units" && subject.user == "demo" && %s) {
        return polkit.Result.YES;
    }
});
"""
RULE_FILE = "/etc/polkit-1/rules.d/50-indexer.rules"
ROW = "units/systemd/system/indexer.service"


def allow(box, condition):
    box.root.write(RULE_FILE, RULE % condition)
    box.root.run("systemctl restart polkit")


def restarts(box):
    return int(box.root.run("systemctl show --value -p NRestarts indexer"))


@pytest.fixture
def loop(box, afterwards):
    path = "/etc/systemd/system/indexer.service"
    afterwards(box.root, f"systemctl stop indexer; rm {path} {RULE_FILE} /run/repaired")
    box.root.write(path, UNIT)
    box.root.run("systemctl daemon-reload; systemctl start indexer")
    until(lambda: restarts(box) >= 3)


def test_a_sound_box_raises_no_alarm(box):
    assert box.demo.run("cat /proc/1/comm") == "systemd"
    box.root.run("systemctl stop docker.service containerd")  # its socket would start it again
    checked = box.demo.check()
    assert checked.alarms() == [] and checked.status == 0
    assert checked.row(subject="ssh.service")["state"] == "running"
    assert checked.row(pane="mounts", subject="/")["state"] == "ok"
    assert box.root.attempt("systemctl is-active docker").stdout == "inactive\n"


def test_a_loop_is_found_and_its_restart_needs_a_polkit_rule(box, loop):
    assert box.demo.run("systemctl --failed --no-legend") == ""
    for backend in ("systemctl", "pystemd"):
        box.demo.write(".config/notgreen/config.toml", f'[units]\nbackend = "{backend}"')
        [alarm] = box.demo.check("units").alarms()
        assert (alarm["id"], alarm["state"]) == (ROW, "crash-loop")

    # A rule about another unit is no better than none.
    allow(box, 'action.lookup("unit") == "other.service"')
    refused = box.demo.notgreen("fix", ROW, "restart", "--yes")
    assert refused.returncode == 3 and "sudo systemctl restart indexer.service" in refused.stdout
    assert restarts(box) >= 3

    allow(box, 'action.lookup("unit") == "indexer.service" && action.lookup("verb") == "restart"')
    box.root.run("touch /run/repaired")
    assert box.demo.notgreen("fix", ROW, "restart", "--yes").returncode == 0
    assert restarts(box) == 0  # which only a restart that was asked for brings about


def test_a_rule_to_restart_units_does_not_let_one_be_half_disabled(box, loop):
    allow(box, "true")
    refused = box.demo.notgreen("fix", ROW, "disable", "--yes")
    assert refused.returncode == 3 and "sudo systemctl disable --now" in refused.stdout
    assert box.root.run("systemctl show --value -p ActiveState indexer") != "inactive"
