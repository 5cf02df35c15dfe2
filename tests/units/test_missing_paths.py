"""Which path makes a ghost. A wrong guess would name a file that was never needed."""

import shlex

import pytest

from notgreen.access.mount_table import mount_table
from notgreen.toolkit.systemd.client import Command
from notgreen.toolkit.systemd.paths import first_missing, needs


@pytest.mark.parametrize(
    ("line", "missing"),
    [
        ("/bin/sh {}/gone.sh", "gone.sh"),
        ("/bin/sh there.sh", None),
        ("/bin/sh gone.sh", "gone.sh"),
        ("/usr/bin/env A=1 node --max-old-space-size=512 {}/gone.js", "gone.js"),
        ("/usr/bin/env python3 -u {}/gone.py", "gone.py"),
        ("/bin/sh -c 'exec {}/gone --flag'", "gone"),
        ("/bin/sh -c 'cd {}/gone && exec python3 there.sh'", "gone"),
        ("/bin/sh -c 'cd {} && exec python3 gone.py'", "gone.py"),
        ("/usr/bin/env -i nice -n 5 python3 {}/gone.py", "gone.py"),
        ("{}/bad-shebang", "venv/python"),
        ("/usr/bin/env python3 -m server --log {}/gone.py", None),
        ("/usr/bin/env python3 there.sh {}/gone.py", None),
        ("/bin/sh $SCRIPT", None),
        ("/bin/sh -c 'echo {}/gone.sh'", None),
        ("/bin/cat {}/gone.js", None),
    ],
)
def test_a_missing_path_is_named_only_if_a_start_needs_it(home, line, missing):
    home.write("there.sh", "")
    home.write("bad-shebang", f"#!{home / 'venv/python'}\n")
    argv = shlex.split(line.format(home.path))
    unit = dict.fromkeys(["RootDirectory", "RootImage", "WorkingDirectory", "ExecStartPre"], "")
    unit["ExecStart"] = [Command(argv[0], argv, False, 1)]
    found = first_missing(needs(unit, home.path), mount_table())
    assert (found and found.path) == (missing and str(home / missing))
