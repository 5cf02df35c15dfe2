"""Damages each watched file in turn. NOTGREEN_DAMAGE=SEED:CASES runs other and more cases."""

import os
import random
import sys
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace

from notgreen.demo.building import build_demo
from notgreen.engine.monitor import Monitor
from notgreen.engine.workers.fork_server import ForkServer
from tests.hardening import damage
from tests.support import CAPTURED_AT
from tests.support.live import plan_for
from tests.support.needs import need_programs
from tests.support.sshd import write_script

pytestmark = pytest.mark.slow

SEED, CASES = map(int, os.environ.get("NOTGREEN_DAMAGE", "1:25").split(":"))
CRASHES = ("unexpected", "could not be judged", "worker died", "no answer for")


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Its workers are bound by file permissions, even as root."""
    if os.geteuid() == 0:
        need_programs("setpriv")
        without = "--bounding-set -dac_override,-dac_read_search"
        write_script(tmp_path / "python", f'exec setpriv {without} {sys.executable} "$@"')
        monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    with closing(ForkServer()) as server:
        yield server


def watched_files(monitor, home):
    """Each file that was read, with the panes that it feeds. Of look-alikes, only two."""
    panes, alike = {}, {}
    for source in monitor.tree.sources.values():
        for path in map(Path, source.stamps):
            if path.is_relative_to(home) and path.is_file() and not path.name.endswith("-wal"):
                panes.setdefault(path, set()).update(source.probe.panes)
    for path in sorted(panes):
        alike.setdefault((path.parent, path.suffix), []).append(path)
    return {path: tuple(sorted(panes[path])) for group in alike.values() for path in group[:2]}


def complaints(before, after, way):
    for row in after:
        if row.verdict == "unknown" and any(sign in row.really for sign in CRASHES):
            yield f"crashed: {row.id}: {row.really}"
    if way in damage.UNREADABLE:
        now = {row.id: row for row in after}
        flagged = {row.pane for row in after if row.state in ("unknown", "unreadable")}
        for row in before:
            quiet = row.id not in now or not now[row.id].alarming
            if row.alarming and quiet and row.pane not in flagged:
                yield f"turned green: {row.id}"


@pytest.mark.timeout(120 + CASES)
@pytest.mark.parametrize("name", ["demo", *CAPTURED_AT])
async def test_damage_gives_no_crash_no_hang_and_no_false_green(name, capture, tmp_path, server):
    if name == "demo":
        plan = replace(build_demo(tmp_path, 1_798_167_279), history=None, scripted=())
    else:
        plan = plan_for("--home", capture(name).path, "--now", CAPTURED_AT[name])
        plan.scope = replace(plan.scope, foreign=True)
    whole = Monitor(plan, server)
    before = (await whole.read_once()).findings
    files = watched_files(whole, plan.scope.home)
    cases = [(path, way) for path in files for way in damage.ways_to_damage(path)]
    dice, found = random.Random(SEED), []
    assert len(cases) > 25
    for path, way in dice.sample(cases, min(CASES, len(cases))):
        original = path.read_bytes()
        way(path, dice)
        after = await Monitor(replace(plan, panes=files[path]), server).read_once()
        earlier = [row for row in before if row.pane in files[path]]
        where = f"{way.__name__} {path.relative_to(plan.scope.home)}"
        found += [f"{where}: {text}" for text in complaints(earlier, after.findings, way)]
        path.rmdir() if way is damage.folder else path.unlink()
        path.write_bytes(original)
    assert not found, "\n".join(found)
