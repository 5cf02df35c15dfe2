"""The kernel's NFS and SMB clients, against its NFS server and Samba."""

import pytest

from notgreen.model.panes.mounts import PANE
from tests.box.machine import until
from tests.support.terminal import terminal

FSTAB = """\
nfs-server:/ /mnt/nfs nfs4 hard 0 0
//smb-server/share /mnt/smb cifs guest,uid=demo 0 0
"""
# NFS is served by the kernel's own threads, which cannot be frozen. So its packets are dropped,
# as a frozen machine would. Samba is frozen itself, so its port still takes connections.
SILENCE = "INPUT --destination 127.0.0.2 --jump DROP"
FREEZE = f"iptables --append {SILENCE}; systemctl freeze smbd"
THAW = f"iptables --delete {SILENCE}; systemctl thaw smbd"
SHARES = ("/mnt/nfs", "/mnt/smb")


@pytest.fixture
def shares(box, afterwards):
    gone = "sed -i /-server/d /etc/fstab; umount /mnt/nfs /mnt/smb; systemctl stop nfs-server smbd"
    afterwards(box.root, f"{THAW}; {gone}; systemctl daemon-reload")
    box.root.run("cat >> /etc/fstab; systemctl start nfs-server smbd; mount -a", FSTAB.encode())


def shown(window, state):
    assert "EXIT" not in window.text, window.text
    lines = [line.split() for line in window.text.splitlines()]
    return all(any(share in words and state in words for words in lines) for share in SHARES)


def test_frozen_servers_read_hung_while_the_console_stays_live_and_then_recover(box, shares):
    with terminal([*box.demo.ssh, "-tt", "box", "notgreen"], (140, 40)) as tty:
        until(lambda: "Mounts" in tty.text)
        tty.press(PANE.key)
        until(lambda: shown(tty, "ok"))

        box.root.run(FREEZE)
        until(lambda: shown(tty, "hung"))
        print(tty.text)
        tty.press("?")
        until(lambda: not shown(tty, "hung"))  # the help covers the rows
        tty.press("Escape")
        until(lambda: shown(tty, "hung"))

        checked = box.demo.check()
        nfs, smb = (checked.row(subject=share) for share in SHARES)
        assert (nfs["state"], nfs["facts"]["host_answers"]) == ("hung", False)
        assert (smb["state"], smb["facts"]["host_answers"]) == ("hung", True)
        assert {row["subject"] for row in checked.alarms()} == set(SHARES)

        box.root.run(THAW)
        until(lambda: shown(tty, "ok"))
        tty.press("q")
        until(lambda: "EXIT 0" in tty.text)


def test_a_share_that_is_not_mounted_is_mounted_again_by_root_alone(box, shares):
    box.root.run("umount /mnt/nfs")
    row = box.demo.check("mounts").row(subject="/mnt/nfs", state="unmounted")["id"]
    refused = box.demo.notgreen("fix", row, "remount", "--yes")
    assert refused.returncode == 3 and "sudo mount --target /mnt/nfs" in refused.stdout
    assert box.root.notgreen("fix", row, "remount", "--yes").returncode == 0
    assert box.demo.run("ls /mnt/nfs") == "agents"
