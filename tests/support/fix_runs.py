"""Runs `notgreen fix`: to its end, killed on the way, or as if through sudo."""

import json
import os
import pwd
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psutil

from tests.support import NOTGREEN, Home, eventually
from tests.support.needs import need_another_user


def fix(home, *arguments, **options):
    """The exit status and the result."""
    done = home.run("fix", *arguments, "--yes", "--json", **options)
    assert done.stdout, done.stderr
    return done.returncode, json.loads(done.stdout)["result"]


@contextmanager
def caller_killed_at(step, *arguments):
    """Enters once it has announced that step and is dead; leaves once the fix is over."""
    command = [*NOTGREEN, "fix", *map(str, arguments), "--yes"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as caller:
        assert any(line.startswith(f"- {step}") for line in caller.stdout)
        survivors = psutil.Process(caller.pid).children()
        caller.kill()
    yield
    eventually(lambda: not any(map(_is_running, survivors)))


def _is_running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class SudoHome(Home):
    """Another user's home, on which notgreen runs as root."""

    def run(self, *arguments, **options):
        user = pwd.getpwnam("nobody")
        for path in [self.path, *self.path.rglob("*")]:
            os.chown(path, user.pw_uid, user.pw_gid, follow_symlinks=False)
        env = {
            "SUDO_UID": str(user.pw_uid),
            "XDG_STATE_HOME": str(self / "state"),
            "PATH": f"{self / '.local/bin'}:{os.environ['PATH']}",
        }
        return super().run(*arguments, "--home", self.path, env=env, new_process=True, **options)

    def owned_by_root(self):
        return [path for path in self.path.rglob("*") if path.lstat().st_uid == 0]


@contextmanager
def sudo_home():
    need_another_user()
    with tempfile.TemporaryDirectory() as folder:  # pytest's own folders are closed to others
        yield SudoHome(Path(folder))
