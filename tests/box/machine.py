"""Boots the box under qemu's software emulation, and runs commands in it over SSH."""

import json
import os
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.box import image
from tests.support import Checked

PATIENCE = 900
"""Seconds that anything may take. On a busy host, emulation is a hundred times slower."""

_SSH_CONFIG = """\
Host box
HostName 127.0.0.1
Port {port}
IdentityFile {key}
IdentitiesOnly yes
StrictHostKeyChecking no
UserKnownHostsFile /dev/null
LogLevel ERROR
BatchMode yes
ControlMaster auto
ControlPath {folder}/%r
ControlPersist yes
"""


def until(look):
    """What `look` returns once that is true. Each look costs the box time, so they are few."""
    deadline = time.monotonic() + PATIENCE
    while not (seen := look()):
        assert time.monotonic() < deadline, f"still {seen!r} after {PATIENCE}s"
        time.sleep(2)
    return seen


class Login:
    """One account's SSH session, which stays open between commands."""

    def __init__(self, folder, user):
        self.ssh = ["ssh", "-F", str(folder / "ssh_config"), "-l", user]

    def attempt(self, script, input=b""):
        command = [*self.ssh, "box", f"set -e; {script}"]
        done = subprocess.run(command, input=input, capture_output=True, timeout=PATIENCE)
        done.stdout, done.stderr = (s.decode(errors="replace") for s in (done.stdout, done.stderr))
        return done

    def run(self, script, input=b""):
        done = self.attempt(script, input)
        assert done.returncode == 0, f"{script}: {done.stdout}{done.stderr}"
        return done.stdout.strip()

    def write(self, path, text):
        self.run(f"mkdir -p $(dirname {path}); cat > {path}", text.encode())

    def log_out(self):
        subprocess.run([*self.ssh, "-O", "exit", "box"], capture_output=True)

    def notgreen(self, *arguments):
        done = self.attempt(shlex.join(["notgreen", *arguments]))
        print(f"$ notgreen {shlex.join(arguments)}\n{done.stdout[:3000]}{done.stderr}")
        assert "Traceback" not in done.stderr
        return done

    def check(self, panes=""):
        done = self.attempt("notgreen check --json" + f" --only {panes}" * bool(panes))
        assert done.stdout and "Traceback" not in done.stderr, done.stderr
        checked = Checked(json.loads(done.stdout))
        checked.status = done.returncode
        for row in checked.alarms():
            print(row["id"], row["state"], row["really"])
        return checked


class Box:
    def __init__(self, folder):
        self.folder = folder
        self.root, self.demo, self.openclaw = self._logins = [
            Login(folder, user) for user in ("root", "demo", "openclaw")
        ]

    def boot_id(self):
        """Empty until users may log in."""
        asked = "test ! -e /run/nologin; cat /proc/sys/kernel/random/boot_id"
        return self.root.attempt(asked).stdout

    def install(self):
        unpack = f"rm -rf /{image.PREFIX}/lib/*/site-packages/notgreen*; tar --extract -C /"
        self.root.run(unpack, image.installed_wheel())

    def reboot(self):
        """Afterwards, only root has logged in."""
        before = self.boot_id()
        self.root.attempt("systemctl reboot")
        self.log_out()
        until(lambda: self._after(before))

    def _after(self, before):
        now = self.boot_id()
        if now == before:
            self.root.log_out()
        return now not in ("", before)

    def log_out(self):
        for login in self._logins:
            login.log_out()


@contextmanager
def booted():
    """What the box writes is thrown away with it."""
    with tempfile.TemporaryDirectory(prefix="box") as name, socket.socket() as free:
        folder = Path(name)
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
        free.close()
        config = _SSH_CONFIG.format(port=port, key=image.KEY, folder=folder)
        (folder / "ssh_config").write_text(config)
        box, console = Box(folder), image.CACHE / "console.log"
        qemu = subprocess.Popen(_qemu(port, console), start_new_session=True)
        try:
            until(lambda: qemu.poll() is not None or box.boot_id())
            assert qemu.poll() is None, f"qemu has ended: see {console}"
            box.install()
            yield box
        finally:
            box.log_out()
            qemu.terminate()
            qemu.wait()


def _qemu(port, console):
    kernel = "root=/dev/vda rw console=ttyS0 quiet net.ifnames=0 apparmor=0 "
    # Clearing memory is slow under emulation, and code at a new address is translated again.
    kernel += "mitigations=off init_on_alloc=0 transparent_hugepage=never norandmaps audit=0"
    options = {
        "-accel": "tcg,tb-size=1024",
        # The box's clock counts its instructions, 2 ns each. So notgreen meets a slow but steady
        # computer and keeps its usual deadlines, however busy the host is.
        "-icount": "shift=1",
        "-rtc": "clock=vm",
        "-m": "2G",
        "-display": "none",
        "-serial": f"file:{console}",
        "-kernel": image.SYSTEM / "vmlinuz",
        "-initrd": image.SYSTEM / "initrd.img",
        "-append": kernel,
        "-drive": f"file={image.DISK},format=raw,if=virtio,snapshot=on",
        "-device": "virtio-rng-pci",
        "-nic": f"user,model=virtio-net-pci,restrict=on,hostfwd=tcp:127.0.0.1:{port}-:22",
    }
    return ["qemu-system-x86_64", "-nodefaults", *(str(w) for o in options.items() for w in o)]


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    image.build()
    with booted() as running:
        print(f"To log in: {shlex.join(running.demo.ssh)} box")
        print(f"To test on it: NOTGREEN_BOX_RUNNING={running.folder} make test-box")
        print(f"To stop it: Ctrl+C, or kill {os.getpid()}", flush=True)
        signal.pause()
