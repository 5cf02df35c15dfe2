"""Crontabs, in a rig where the real cron's folders, spool and log are private."""

import os
import shutil
import subprocess
from pathlib import Path

import psutil
import pytest

from tests.support import eventually, need
from tests.support.needs import need_programs

pytestmark = pytest.mark.rig("with-systemd")
CRON = "/usr/sbin/cron"


def sh(script):
    subprocess.run(["sh", "-ec", script], check=True)


@pytest.fixture
def etc(home, monkeypatch):
    """The distribution's files, on private copies."""
    is_really_root = Path("/proc/self/uid_map").read_text().split()[2] != "1"
    need_programs("cron", "crontab")
    need(is_really_root, "needs root")
    monkeypatch.setenv("NOTGREEN_WITHOUT", "systemd,containers")
    sh(f"""
        mkdir {home / "etc"} /run/dev; cp -a /etc/cron* {home / "etc"}
        for path in /etc/cron*; do mount -n --bind {home / "etc"}/${{path##*/}} $path; done
        mount -n -t tmpfs -o mode=1730 spool /var/spool/cron/crontabs
        for name in null zero urandom; do
            : >/run/dev/$name; mount -n --bind /dev/$name /run/dev/$name
        done
        ln -s /run/systemd/journal/dev-log /run/dev/log; mount -n --rbind /run/dev /dev
    """)
    return Path("/etc")


def write(path, text, mode=0o644):
    path.write_bytes(text.encode())
    path.chmod(mode)


def test_stock_files_are_quiet_and_a_users_job_needs_cron_to_run(home, etc):
    checked = home.check("--only", "jobs,units")
    assert checked.source("cron")["examined"] > 3 and not checked.rows()

    subprocess.run(["crontab", "-"], input="@daily true\n", text=True, check=True)
    checked = home.check("--only", "jobs,units")
    down = checked.row(subject="cron daemon", state="down")
    job = checked.row(subject="crontab: true")
    assert (job["state"], job["cause"]) == ("broken", down["id"])
    assert home.check("--only", "jobs").status == 2


@pytest.mark.timeout(240)
def test_real_cron_runs_just_the_jobs_that_we_do_not_call_broken(home, etc):
    out = home / "out"
    out.mkdir()
    for stock in [*etc.glob("cron.d/*"), *etc.glob("cron.hourly/*")]:
        stock.unlink()
    write(etc / "crontab", "* * * * * root cd / && run-parts --report /etc/cron.hourly\n")
    tables = {
        "healthy": "* * * * *\troot   {}\n",
        "escaped": "* * * * * root {}$(date +\\%H | tr -d 0-9)\n",
        "dotted.cron": "* * * * * root {}\n",
        "percent": "* * * * * root {}$(date +%H | tr -d 0-9)\n",
        "no-newline": "* * * * * root {}\n* * * * * root true",
        "bad-field": "* * * * * root {}\n61 * * * * root true\n",
        "unknown-user": "* * * * * root {}\n* * * * * nobody-here true\n",
        "no-user": "* * * * * root {}\n* * * * * /bin/true\n",
        "marked": "\ufeff* * * * * root {}\n",
        "writable": "* * * * * root {}\n",
        "not-roots": "* * * * * root {}\n",
        "crlf": "* * * * * root {}\r\n",
        "never-due": "* * 30 2 * root {}\n",
        "no-script": "* * * * * root /gone/job.sh && {}\n",
    }
    for name, text in tables.items():
        write(etc / "cron.d" / name, text.format(f"touch {out / name}"))
    (etc / "cron.d/writable").chmod(0o664)
    shutil.chown(etc / "cron.d/not-roots", "nobody")
    scripts = {"part": 0o755, "part.sh": 0o755, "part-plain": 0o644, "part-headless": 0o755}
    for name, mode in scripts.items():
        head = "" if "headless" in name else "#!/bin/sh\n"
        write(etc / "cron.hourly" / name, f"{head}touch {out / name}\n", mode)
    own = f"* * * * * touch {out / 'own'}\n* * * * * exit 3\n"
    subprocess.run(["crontab", "-"], input=own, text=True, check=True)

    with psutil.Popen([CRON, "-f"]) as cron:
        try:
            eventually(lambda: {"own", "part", "healthy", "escaped"} <= set(os.listdir(out)), 130)
            eventually(lambda: len(cron.children(recursive=True)) == len(cron.children()))
            subprocess.run(["journalctl", "--sync"], check=True)
            checked = home.check("--only", "jobs,units")
        finally:
            cron.kill()

    def state_of(name):
        (row,) = [
            row
            for row in checked.rows(pane="jobs")
            if row["subject"].endswith(f"/{name}") or row["subject"].startswith(f"{name}: ")
        ]
        return row["state"]

    ours = {name: state_of(name) for name in [*tables, *scripts, "own"]}
    assert ours == {name: "ok" if (out / name).exists() else "broken" for name in ours}
    assert [name for name in ours if ours[name] == "ok"] == ["healthy", "escaped", "part", "own"]
    assert checked.row(subject="crontab: exit 3")["really"].endswith(
        "Nothing records how it ended."
    )
    assert checked.row(subject="cron daemon")["state"] == "running"
