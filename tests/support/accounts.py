"""Real accounts, for a test that runs as root in the with-systemd rig.

The rig's mounts and processes are its own, so the test sees no other account and no other agent.
Root's manager stands in for the system's.
"""

import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.support import NOTGREEN, Checked, Home, eventually
from tests.support.needs import need_another_user

_OPEN_BUS = '<busconfig><policy context="default"><allow user="*"/></policy></busconfig>'
_SERVICE = "[Unit]\nStartLimitIntervalSec=0\n[Service]\n{}\n[Install]\nWantedBy=default.target\n"


def sh(script):
    subprocess.run(["bash", "-ec", script], check=True)


class User(Home):
    """`run` and `check` run notgreen as this account, after a login."""

    def __init__(self, name, uid, path):
        super().__init__(path)
        self.name, self.uid = name, uid
        self.env = {"HOME": str(path), "PATH": os.defpath, "LANG": "C.UTF-8", "TZ": "UTC"}
        self.env |= {"XDG_RUNTIME_DIR": f"/run/user/{uid}", "NOTGREEN_WITHOUT": "cron,containers"}

    def take_home(self):
        sh(f"chown -hR {self.uid}:{self.uid} {self.path}")

    def strangers_files(self):
        return [path for path in self.path.rglob("*") if path.lstat().st_uid != self.uid]

    def spawn(self, *command, env=None, **options):
        who = {"user": self.uid, "group": self.uid, "extra_groups": []}
        env = self.env | (env or {})
        return subprocess.Popen(list(map(str, command)), env=env, cwd="/", **who, **options)

    def shell(self, *command, env=None):
        piped = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
        process = self.spawn(*command, env=env, text=True, **piped)
        out, err = process.communicate()
        assert "Traceback" not in err, err
        return subprocess.CompletedProcess(command, process.returncode, out, err)

    def run(self, *arguments, env=None):
        return self.shell(*NOTGREEN, *arguments, env=env)

    def as_root(self, *arguments):
        """As through sudo."""
        env = {"SUDO_UID": str(self.uid), "API_KEY": "the-admins"}
        return User("root", 0, Path("/root")).run(*arguments, env=env)

    def check_as_root(self, *arguments):
        return Checked(json.loads(self.as_root("check", "--json", *arguments).stdout))

    def systemctl(self, *arguments):
        return self.shell("systemctl", "--user", *arguments)

    def linger(self):
        run = f"/run/user/{self.uid}"
        group = f"/sys/fs/cgroup/user.slice/user-{self.uid}.slice/user@{self.uid}.service"
        sh(f"install -d -m 700 -o {self.uid} {run}; mkdir -p {group}; chown -R {self.uid} {group}")
        sh(f"touch /var/lib/systemd/linger/{self.name}")
        manager = [
            *("setpriv", f"--reuid={self.uid}", f"--regid={self.uid}", "--clear-groups", "env"),
            *("-i", f"HOME={self.path}", f"XDG_RUNTIME_DIR={run}"),
            f"SYSTEMD_UNIT_PATH={self.path}/.config/systemd/user:/run/base",
            *(f"SYSTEMD{kind}_GENERATOR_PATH=/run/empty" for kind in ("", "_ENVIRONMENT")),
            *("/lib/systemd/systemd", "--user", "--log-target=journal"),
        ]
        sh(f"(echo $BASHPID >{group}/cgroup.procs; exec {shlex.join(manager)}) &>/dev/null &")
        eventually(lambda: not self.systemctl("show-environment").returncode)

    def user_unit(self, name, *settings):
        self.write(f".config/systemd/user/{name}.service", _SERVICE.format("\n".join(settings)))
        self.take_home()
        self.linger()
        assert not self.systemctl("enable", "--now", name).returncode

    def system_unit(self, name, *settings):
        path = Path(f"/run/systemd/system/{name}.service")
        lines = [f"User={self.name}", f"Environment=HOME={self.path}", *settings]
        path.write_text(_SERVICE.format("\n".join(lines)))
        self.take_home()
        sh(f"cp {path} $UNIT_DIR; systemctl --user -q enable --now {name}")


class Accounts:
    def __init__(self):
        self._passwd = Path("/run/passwd")
        self._passwd.write_text("root:x:0:0::/run/homes/root:/bin/sh\n")
        sh(f"mount -n --bind {self._passwd} /etc/passwd; mkdir -p /run/homes/root /run/dbus")
        sh("mount -n -t tmpfs none /etc/dbus-1; mount -n -t tmpfs none /etc/systemd/system")
        sh("mount -n -t tmpfs none /var/lib/systemd; mkdir /var/lib/systemd/linger")
        Path("/etc/dbus-1/session-local.conf").write_text(_OPEN_BUS)
        bus = "org.freedesktop.DBus"
        sh(f"busctl --user call {bus} / {bus} ReloadConfig")
        sh("ln $XDG_RUNTIME_DIR/bus /run/dbus/system_bus_socket")

    def add(self, name, mode=0o700):
        uid = 4300 + self._passwd.read_text().count("\n")
        user = User(name, uid, Path("/run/homes", name))
        with self._passwd.open("a") as passwd:
            print(f"{name}:x:{uid}:{uid}::{user.path}:/bin/sh", file=passwd)
        user.path.mkdir(mode)
        user.take_home()
        # Locks of its own: a rig beside this one has the same uids.
        locks = f"/tmp/notgreen-{uid}"
        sh(f"install -d -o {uid} {locks}; mount -n -t tmpfs -o mode=700,uid={uid} none {locks}")
        return user


@pytest.fixture
def accounts():
    need_another_user()
    assert "MANAGER_PID" in os.environ, "the accounts may be changed only inside the rig"
    return Accounts()
