"""What a test needs of the machine. Without it the test is skipped, and the run says so at its end.

With CI set, a skip is a failure, unless it is for want of the captured homes.
PYTEST_DONT_REWRITE: this is imported before pytest loads it as a plugin.
"""

import os
import pwd
import re
import shutil
import subprocess
import sys
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CAPTURES = Path(os.environ.get("NOTGREEN_CAPTURES", ROOT.parent / "shared/captures"))
NO_CAPTURES = "needs homes that the real programs wrote: set NOTGREEN_CAPTURES to their folder"

_DEBIAN_PACKAGES = {
    "crontab": "cron",
    "dbus-daemon": "dbus",
    "initdb": "postgresql",
    "mount.fuse": "fuse3",
    "promtool": "prometheus",
    "setpriv": "util-linux",
    "ssh": "openssh-client",
    "sshd": "openssh-server",
    "systemctl": "systemd",
    "unshare": "util-linux",
}
"""Where the package is not named after the program."""


def need(condition, reason):
    if not condition:
        pytest.skip(reason)


def need_programs(*names, also_in=()):
    """The path of each. Daemons are looked for in sbin too, which is not on every user's PATH."""
    path = os.pathsep.join([*also_in, os.environ["PATH"], "/usr/sbin", "/sbin"])
    found = {name: shutil.which(name, path=path) for name in names}
    missing = [name for name in names if not found[name]]
    packages = sorted({_DEBIAN_PACKAGES.get(name, name) for name in missing})
    need(not missing, f"needs {' and '.join(missing)} (apt install {' '.join(packages)})")
    return list(found.values())


def need_root():
    need(os.geteuid() == 0, "needs root")


def need_another_user():
    """For a test in which root runs our Python as somebody else."""
    need_root()
    need(
        _others_can_run_us(),
        "needs a Python and a checkout that other users can read: keep both outside /root",
    )


@cache
def _others_can_run_us():
    nobody = pwd.getpwnam("nobody")
    command = [sys.executable, "-c", f"import notgreen, msgspec; open({__file__!r})"]
    who = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
    try:
        return subprocess.run(command, cwd="/", capture_output=True, **who).returncode == 0
    except OSError:
        return False


def need_capture(name):
    """Its path. Where the folder of captures exists, a missing one is a failure."""
    need(CAPTURES.is_dir(), NO_CAPTURES)
    assert (CAPTURES / name).exists(), f"{CAPTURES} has no {name}"
    return CAPTURES / name


def _reason(report):
    return report.longrepr[2].removeprefix("Skipped: ")


def _without_skips_in_ci(report):
    is_skip = report.skipped and not hasattr(report, "wasxfail")
    if is_skip and os.environ.get("CI") and _reason(report) != NO_CAPTURES:
        report.outcome = "failed"
        report.longrepr = f"CI is set, so this may not be skipped: {_reason(report)}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _without_skips_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _without_skips_in_ci((yield))


def pytest_terminal_summary(terminalreporter):
    reasons = Counter(map(_reason, terminalreporter.stats.get("skipped", [])))
    if not reasons:
        return
    terminalreporter.section("what the skipped tests need")
    for reason, count in reasons.most_common():
        terminalreporter.line(f"{count:4} skipped: {reason}")
    packages = " ".join(re.findall(r"\(apt install ([^)]+)\)", "\n".join(reasons))).split()
    if packages:
        command = f"sudo apt install --no-install-recommends {' '.join(sorted(set(packages)))}"
        terminalreporter.line(f"To run more of them on Debian or Ubuntu: {command}")
