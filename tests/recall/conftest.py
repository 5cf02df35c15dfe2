import importlib
import os
import pwd
import shutil
import subprocess
import tempfile
import time
from glob import glob
from pathlib import Path

import psycopg
import pytest

from notgreen.engine.judging import Judge
from notgreen.model.past import Past
from notgreen.rules.base import Moment
from notgreen.text.redaction import Redactor
from tests.recall.qdrant import Qdrant
from tests.support.live import plan_for
from tests.support.needs import need_programs
from tests.support.stand_ins import http_server


@pytest.fixture
def recall_of(home):
    """Reads and judges one system's recall checks in this process."""
    time.tzset()

    def judge(system, now=None, flags=()):
        scope = plan_for(*flags, *(["--now", now] if now else [])).scope
        panes = ("recall", "index") if system == "own_config" else ("recall",)
        found = importlib.import_module(f"notgreen.systems.{system}").discover(scope)
        probes = [probe for probe in found.probes if set(probe.panes) <= set(panes)]
        readings = [reading for probe in probes for reading in probe.read(scope).readings]
        at = scope.now or time.time()
        moment = Moment(now=at, config=scope.config, past=Past(), live=scope.live)
        return Judge(panes, Redactor()).findings(readings, None, moment)

    return judge


@pytest.fixture
def judged(home, recall_of):
    """The findings of a config's own checks, by subject."""

    def judge(toml, *flags):
        home.configure(toml)
        return {finding.subject: finding for finding in recall_of("own_config", flags=flags)}

    return judge


@pytest.fixture
def qdrant():
    stand_in = Qdrant()
    with http_server(stand_in.routes()) as server:
        stand_in.url, stand_in.requests, stand_in.served = (
            server.url,
            server.requests,
            server.routes,
        )
        yield stand_in


@pytest.fixture(scope="session")
def postgres_server():
    """A real server, on a socket of its own and no port."""
    (initdb,) = need_programs("initdb", also_in=glob("/usr/lib/postgresql/*/bin"))
    folder = Path(tempfile.mkdtemp(prefix="notgreen-pg-"))
    owner = {}
    if os.geteuid() == 0:  # it refuses to run as root
        nobody = pwd.getpwnam("nobody")
        os.chown(folder, nobody.pw_uid, nobody.pw_gid)
        owner = {"user": nobody.pw_uid, "group": nobody.pw_gid}

    def run(program, *arguments):
        command = [Path(initdb).with_name(program), "-D", folder / "data", *arguments]
        subprocess.run(command, check=True, cwd=folder, stdout=subprocess.DEVNULL, **owner)

    run("initdb", "--no-sync", "--auth=trust", "--username=tester", "--locale=C", "-E", "UTF8")
    run("pg_ctl", "start", "-l", folder / "log", "-o", f"-k {folder} -h '' -F")
    yield f"host={folder} user=tester dbname=postgres"
    run("pg_ctl", "stop", "--mode=immediate")
    shutil.rmtree(folder)


@pytest.fixture
def postgres(postgres_server, monkeypatch):
    """A connection to an empty schema. Configs reach it as ${MEMORY_DB}."""
    monkeypatch.setenv("MEMORY_DB", postgres_server)
    with psycopg.connect(postgres_server, autocommit=True) as connection:
        connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        yield connection
