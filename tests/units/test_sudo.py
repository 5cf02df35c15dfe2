"""Root, standing in for the user whose manager it is."""

import json
import os
import subprocess

import pytest

from tests.support import NOTGREEN, ROOT, Checked, need
from tests.support.needs import need_another_user, need_programs

# A second manager, of an ordinary user, beside the rig's own: the rig's -u would drop our root.
SCRIPT = """
set -e
uid=4242 run=/run/user/4242 home=$RIG/tester
cg=/sys/fs/cgroup/user.slice/user-4242.slice/user@4242.service
{ cat /etc/passwd; echo "tester:x:$uid:$uid::$home:/bin/sh"; } >/run/passwd
mount -n --bind /run/passwd /etc/passwd
units=$home/.config/systemd/user
mkdir -p "$units" $run $cg "$home/.config/notgreen"
printf '[Service]\nExecStart=/bin/sh %s\n' "$home/api.sh" >"$units/api.service"
printf '[units]\nbackend = "%s"\nsettle = "1s"\n' "$BACKEND" >"$home/.config/notgreen/config.toml"
chown -R $uid:$uid "$home" $run $cg; chmod 700 $run
# Locks of its own: a rig beside this one restarts the same unit of the same user.
install -d -m 700 -o $uid /tmp/notgreen-$uid
mount -n -t tmpfs -o mode=700,uid=$uid locks /tmp/notgreen-$uid
as="setpriv --reuid $uid --regid $uid --clear-groups env -i HOME=$home XDG_RUNTIME_DIR=$run"
(echo $BASHPID >$cg/cgroup.procs
 exec $as SYSTEMD_UNIT_PATH=$units:/run/base SYSTEMD_GENERATOR_PATH=/run/empty \
   SYSTEMD_ENVIRONMENT_GENERATOR_PATH=/run/empty /lib/systemd/systemd --user --log-target=journal
) &>/dev/null &
for _ in {1..300}; do $as systemctl --user start api 2>/dev/null && break; sleep .1; done
# journald files a line under its unit only if the writer still lives when it is read.
for _ in {1..100}; do
  until $as systemctl --user -q is-failed api; do sleep .1; done
  journalctl --sync
  journalctl -q _SYSTEMD_USER_UNIT=api.service | grep -q 'cannot open' && break
  $as systemctl --user reset-failed api; $as systemctl --user start api
done
export SUDO_UID=$uid SUDO_USER=tester NOTGREEN_WITHOUT=cron,containers,accounts
unset XDG_CONFIG_HOME XDG_STATE_HOME XDG_DATA_HOME
"$@" check --json --only units >"$OUT/check" || true
echo 'exec sleep 600' | $as tee "$home/api.sh" >/dev/null
"$@" fix units/systemd/user/api.service restart --yes
stat -c %u "/proc/$($as systemctl --user show --value -p MainPID api)" >"$OUT/uid"
find "$home" -user root >"$OUT/roots"
"""


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["auto", "systemctl"])
def test_sudo_reads_and_restarts_the_callers_units_and_leaves_nothing_to_root(tmp_path, backend):
    need_programs("systemctl", "dbus-daemon", "setpriv", "unshare")
    need_another_user()
    done = subprocess.run(
        [ROOT / "tests/rigs/with-systemd", "bash", "-c", SCRIPT, "sudo", *NOTGREEN],
        env={**os.environ, "OUT": str(tmp_path), "BACKEND": backend},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    need(done.returncode != 77, done.stderr)
    assert done.returncode == 0, done.stdout + done.stderr
    checked = Checked(json.loads((tmp_path / "check").read_text()))
    assert (checked["user"], checked.row(subject="api.service")["state"]) == ("tester", "ghost")
    assert "cannot open" in json.dumps(checked.row(subject="api.service")["evidence"])
    assert (tmp_path / "uid").read_text() == "4242\n"
    assert (tmp_path / "roots").read_text() == ""
