"""Hosts behind a real sshd on loopback, each with a home of its own."""

import getpass
import os
import shlex
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.support import NOTGREEN, Home, eventually, need
from tests.support.needs import need_programs


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def write_script(path, line):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{line}\n")
    path.chmod(0o755)


class SshHost:
    def __init__(self, folder, key, sshd):
        self._sshd = sshd
        self.home = Home(folder / "home")
        self.port = free_port()
        self.program = self.home / ".local/bin/notgreen"
        write_script(self.program, f'exec {shlex.join(NOTGREEN)} "$@"')
        self.authorized_keys = folder / "authorized_keys"
        self.authorized_keys.write_text(Path(f"{key}.pub").read_text())
        self._config = folder / "sshd_config"
        self._config.write_text(
            f"ListenAddress 127.0.0.1:{self.port}\nHostKey {key}\nPidFile none\nStrictModes no\n"
            f"AuthorizedKeysFile {self.authorized_keys}\nUsePAM no\nPasswordAuthentication no\n"
            f"SetEnv HOME={self.home.path} PATH=/usr/bin:/bin LANG=C.UTF-8"
            f" NOTGREEN_WITHOUT={os.environ['NOTGREEN_WITHOUT']}\n"
        )
        self._process = None

    def start(self):
        command = [self._sshd, "-D", "-f", self._config]
        self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL)
        eventually(lambda: listens(self.port))

    @property
    def sessions(self):
        return psutil.Process(self._process.pid).children(recursive=True)

    def cut(self):
        """As a pulled cable does: what sshd had started is not told."""
        if self._process.poll() is None:
            for process in [psutil.Process(self._process.pid), *self.sessions]:
                with suppress(psutil.NoSuchProcess):
                    if process.name().startswith("sshd"):
                        process.kill()
            self._process.wait()


@pytest.fixture
def ssh_host(home, tmp_path, monkeypatch):
    """Starts a host that plain `ssh NAME` reaches."""
    sshd, ssh = need_programs("sshd", "ssh")
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)
    key, config = tmp_path / "key", tmp_path / "ssh_config"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    # ssh finds its config through the password file, which HOME does not move.
    write_script(tmp_path / "bin/ssh", f'exec {ssh} -F {config} "$@"')
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    hosts = []

    def start(name, terminal=False):
        host = SshHost(tmp_path / name, key, sshd)
        with config.open("a") as file:
            file.write(
                f"Host {name}\n HostName 127.0.0.1\n Port {host.port}\n User {getpass.getuser()}\n"
                f" IdentityFile {key}\n StrictHostKeyChecking no\n UserKnownHostsFile /dev/null\n"
                " LogLevel ERROR\n"
            )
        hosts.append(host)
        host.start()
        command = ["ssh", "-tt" if terminal else "-T", "-oBatchMode=yes", name, "true"]
        login = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
        need(
            login.returncode == 0,
            f"needs an sshd that may log us in, as root's can: {login.stderr}",
        )
        return host

    yield start
    for host in hosts:
        host.cut()
