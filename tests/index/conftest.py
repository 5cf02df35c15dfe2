import json
import shutil
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from msgspec.structs import replace

from notgreen.access import commands
from notgreen.demo.index_stores import ClaudeMemStore
from notgreen.demo.stage import DAY, Stage
from notgreen.engine.history.timeline import Timeline
from notgreen.engine.judging import Judge
from notgreen.readings.probes import Outcome
from notgreen.rules.base import Moment
from notgreen.systems import claude_mem, openclaw
from notgreen.text.redaction import Redactor
from tests.support import eventually
from tests.support.live import plan_for
from tests.support.stand_ins import program
from tests.support.terminal import are_gone
from tests.upstream.program import free_port


@pytest.fixture
def stage(home):
    return Stage(home.path, time.time())


@pytest.fixture
def mem(stage):
    stage.write(stage.claude_mem / "settings.json", {"CLAUDE_MEM_WORKER_PORT": str(free_port())})
    return ClaudeMemStore(stage)


@pytest.fixture
def look(home):
    """Reads and judges in this process, with a history that lasts the test. Gives rows by id,
    less the pane and system."""
    timeline = Timeline()

    def run(*flags, at=None, deep=False, pane="index"):
        scope = replace(plan_for(*flags).scope, now=at, deep=deep)
        system = claude_mem if (home / ".claude-mem").exists() else openclaw
        outcomes: list[Outcome] = [
            probe.read(probe.scope)
            for probe in system.discover(scope).probes
            if pane in probe.panes
            and (deep or probe.depth != "deep")
            and "qdrant" not in probe.name
        ]
        readings = [reading for outcome in outcomes for reading in outcome.readings]
        now = at or time.time()
        moment = Moment(now=now, config=scope.config, past=timeline.past, live=scope.live)
        findings = Judge((pane,), Redactor()).findings(readings, None, moment)
        return {row.id.split("/", 2)[2]: row for row in timeline.observe(findings, now)}

    return run


class StandInWorker:
    """Installed as the plugin is, behind a stand-in `bun`."""

    def __init__(self, home):
        self.home = home
        self.data = home / ".claude-mem"
        self.plugin = home / ".claude/plugins/marketplaces/thedotmack/plugin"
        self.script = self.plugin / "scripts/worker-service.cjs"
        self.script.parent.mkdir(parents=True)
        shutil.copyfile(Path(__file__).with_name("stand_in_worker.py"), self.script)
        self.release("13.25.3")
        self.bun = program(
            home, "bun", "import runpy; runpy.run_path(args[0], run_name='__main__')"
        )
        self.behave()

    def release(self, version):
        (self.plugin / "package.json").write_text(json.dumps({"version": version}))

    def behave(self, **quirks):
        (self.data / "quirks.new").write_text(json.dumps(quirks))
        (self.data / "quirks.new").replace(self.data / "quirks.json")

    def start(self, user=None, **variables):
        env = {"HOME": str(self.home), **variables}
        done = commands.run(
            [str(self.bun.path), str(self.script), "start"], timeout=30, env=env, user=user
        )
        assert self.process, done.stderr
        return self.process

    @property
    def process(self):
        with suppress(OSError, ValueError, psutil.Error):
            process = psutil.Process(json.loads((self.data / "worker.pid").read_text())["pid"])
            return process if str(self.script) in process.cmdline() else None
        return None

    @property
    def log(self):
        return "".join(path.read_text() for path in self.data.glob("logs/*"))

    def kill(self):
        if process := self.process:
            process.kill()
            eventually(lambda: are_gone([process]))


@pytest.fixture
def install_worker():
    installed = []

    def install(home):
        installed.append(StandInWorker(home))
        return installed[-1]

    yield install
    for worker in installed:
        worker.kill()


@pytest.fixture
def worker(home, mem, install_worker):
    """Not started. Its store has four burnt rows in `billing`, and a healthy `atlas`."""
    mem.store("billing", 4, age=DAY)
    for project in ("billing", "atlas"):
        mem.index(project, mem.store(project, 2, age=DAY))
    return install_worker(home.path)
