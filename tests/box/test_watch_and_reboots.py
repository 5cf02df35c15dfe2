"""What comes back after a reboot, with nobody logged in."""

from tests.box.machine import until

CONFIG = """\
[[alert]]
command = ["sh", "-c", "cat >> /home/demo/alerts"]

[watch]
debounce = "5s"
"""
GATEWAY = """\
[Service]
ExecStart=/bin/sleep infinity
[Install]
WantedBy=default.target
"""
BROKEN = """\
[Service]
ExecStart=/bin/false
[Install]
WantedBy=multi-user.target
"""


def test_units_without_lingering_are_named_and_with_it_watch_survives_a_reboot(box, afterwards):
    demo, root = box.demo, box.root
    afterwards(root, "loginctl disable-linger demo; systemctl disable backup")
    afterwards(root, "systemctl reset-failed")
    units = "openclaw-gateway notgreen-watch"
    afterwards(demo, f"systemctl --user disable --now {units}; rm -r alerts .config/systemd")
    demo.write(".config/notgreen/config.toml", CONFIG)
    demo.write(".config/systemd/user/openclaw-gateway.service", GATEWAY)
    demo.run("systemctl --user enable --now openclaw-gateway")
    assert "loginctl enable-linger demo" in demo.notgreen("watch", "--install").stdout
    named = {row["subject"]: row["state"] for row in demo.check("units").alarms()}
    assert named == {"openclaw-gateway.service": "no-linger", "notgreen-watch.service": "no-linger"}

    demo.run("loginctl enable-linger")
    root.write("/etc/systemd/system/backup.service", BROKEN)
    root.run("systemctl enable backup")  # so it first fails after the reboot
    box.reboot()

    until(lambda: "backup.service" in root.attempt("cat /home/demo/alerts").stdout)
    print(root.run("cat /home/demo/alerts"))
    assert "demo" not in root.run("loginctl list-sessions")
    checked = demo.check()
    assert [row["subject"] for row in checked.alarms()] == ["backup.service"]
    assert checked.row(pane="upkeep", subject="watch")["state"] == "ok"
    assert checked.row(subject="openclaw-gateway.service")["state"] == "running"
