"""What the rigs share: a throwaway home, a clean environment, and processes ended by pid."""

import contextlib
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import psutil


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, what, timeout=120):
    """Poll until `condition()` is true, and return its value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what}")
        time.sleep(0.25)
    return value


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def end(processes, grace=15):
    """Ask these processes to stop, then kill what is left of them and of their descendants."""
    family = list(processes)
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            family += process.children(recursive=True)
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.terminate()
    with contextlib.suppress(TimeoutError):
        wait_for(lambda: not any(map(alive, processes)), "a clean exit", grace)
    for process in family:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    wait_for(lambda: not any(map(alive, family)), "killed processes to go", 30)


class Program:
    """A real program confined to `home`. Nothing of the caller's environment reaches it."""

    def __init__(self, home, command, path):
        self.home = Path(home)
        self.command = [str(part) for part in command]
        self.port = free_port()
        self.log = self.home / "rig.log"
        self.process = None
        (self.home / "tmp").mkdir(parents=True, exist_ok=True)
        folders = [*path, Path(sys.executable).parent, "/usr/bin", "/bin"]
        self.env = {
            "HOME": str(self.home),
            "TMPDIR": str(self.home / "tmp"),
            "PATH": os.pathsep.join(map(str, folders)),
            "LANG": "C.UTF-8",
            "NO_COLOR": "1",
            "NOTGREEN_WITHOUT": "systemd,cron,containers",
            "DO_NOT_TRACK": "1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "METADATA_SERVER_DETECTION": "none",
        }

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def get(self, path, **options):
        return httpx.get(self.url + path, trust_env=False, **{"timeout": 120, **options})

    def post(self, path, body):
        return httpx.post(self.url + path, json=body, trust_env=False, timeout=120)

    def answers(self, path):
        try:
            return self.get(path, timeout=5).status_code == 200
        except httpx.TransportError:
            return False

    def run(self, *command, check=True, timeout=300):
        """Run any command, such as `notgreen`, in this home and return the CompletedProcess."""
        process = self._popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        try:
            stdout, stderr = process.communicate(timeout=timeout)
        finally:
            if process.poll() is None:
                end([psutil.Process(process.pid)], grace=2)
                process.wait()
        if check and process.returncode:
            raise RuntimeError(f"{process.args} exited {process.returncode}:\n{stdout}\n{stderr}")
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def cli(self, *args, **options):
        """Run the program's own command. A non-zero exit raises unless `check=False`."""
        return self.run(*self.command, *args, **options)

    def serve(self, *args, ready, timeout=400):
        """Run the program's command in the background until `stop()`, and wait for `ready()`."""
        if self.process and self.process.poll() is None:
            raise RuntimeError("already running: call stop() first")
        with self.log.open("a") as log:
            self.process = self._popen([*self.command, *args], stdout=log, stderr=log)
        try:
            wait_for(lambda: self.process.poll() is not None or ready(), "start-up", timeout)
            if self.process.returncode is not None:
                raise RuntimeError(f"{self.process.args} exited {self.process.returncode}")
        except BaseException as error:
            self.stop()
            error.add_note(self.log.read_text(errors="replace")[-4000:])
            raise
        return self

    def stop(self):
        if self.process and self.process.poll() is None:
            end([psutil.Process(self.process.pid)])
            self.process.wait()
        self.process = None

    def _popen(self, command, **options):
        return subprocess.Popen(
            [str(part) for part in command],
            cwd=self.home,
            env=self.env,
            stdin=subprocess.DEVNULL,
            **options,
        )
