"""What one pass costs, and how that grows."""

import json
import os
import re
import shutil
import sqlite3
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks import peers
from benchmarks.bench import Bench, Row, spread
from benchmarks.box import NOTGREEN, add_observations, add_sessions, environment
from benchmarks.measuring import Cost, cost, timed
from notgreen.access.accounts import calling_user
from notgreen.access.sqlite import Database
from notgreen.config import Config
from notgreen.readings.scope import Scope
from notgreen.systems.claude_mem.index.reading import read_index
from notgreen.systems.claude_mem.install import load_install
from tests.support import CAPTURED_AT, CAPTURES, Home

_CAPTURE = "openclaw-2026.9.6"
_BARE_TABLES = {
    "obs": "observations AS rows",
    "summary": "session_summaries AS rows",
    "prompt": "user_prompts AS rows LEFT JOIN sdk_sessions s ON s.id = session_db_id",
}
_BARE_CHROMA = """
    SELECT json_group_array(CAST(substr(embedding_id, ?) AS INTEGER)) FROM embeddings
    WHERE segment_id = (SELECT id FROM segments WHERE scope = 'METADATA')
    AND embedding_id > ? AND embedding_id < ?"""
_BARE_EMPTY = """
    SELECT id FROM observations WHERE id IN (SELECT value FROM json_each(?))
    AND coalesce(narrative, '') = '' AND coalesce(text, '') = ''
    AND coalesce(facts, '') IN ('', '[]')"""


def against_doctor(bench: Bench) -> Iterator[Row]:
    folder = bench.folder
    measure, target = "`check` on the 2026.9.6 capture", "35 times faster than `openclaw doctor`"
    if not (CAPTURES / _CAPTURE).is_dir():
        yield measure, target, "not measured: set NOTGREEN_CAPTURES", False
        return
    ours, theirs = (Home(folder / name).fill_from(_CAPTURE).path for name in ("ours", "theirs"))
    settings = theirs / ".openclaw/openclaw.json"
    moved = re.sub(r'"/[^"]*?/\.openclaw', f'"{theirs}/.openclaw', settings.read_text())
    settings.write_text(moved)
    check = [*NOTGREEN, "check", "--json", "--home", str(ours), "--now", CAPTURED_AT[_CAPTURE]]
    env = environment(theirs) | {"PATH": peers.openclaw_path(), "OPENCLAW_NO_AUTO_UPDATE": "1"}
    doctor = [str(shutil.which("openclaw", path=env["PATH"])), "doctor", "--json"]
    # In turns, since a shared machine's speed drifts within a minute. The first round warms up.
    rounds = [
        (statistics.median(timed(check, environment(folder)) for _ in range(3)), timed(doctor, env))
        for _ in range(bench.runs + 1)
    ][1:]
    quick, slow = map(statistics.median, zip(*rounds, strict=True))
    times = [doctors / ours for ours, doctors in rounds]
    found = f"{spread(times, 'times')}: {quick:.2f} s against {slow:.1f} s"
    yield measure, target, found, statistics.median(times) >= 35


def index_diff(bench: Bench) -> Iterator[Row]:
    folder = bench.folder
    home = Path(os.environ.get("NOTGREEN_DIFF_HOME") or folder / "diff")
    if not home.exists():
        add_observations(home, 50_000)
    scope = Scope(
        home=home, user=calling_user(), config=Config(), state_dir=folder, now=time.time()
    )
    install = load_install(scope)
    rounds = [
        (_cpu(lambda: read_index(scope, install)), _cpu(lambda: _bare_diff(install.data_dir)))
        for _ in range(bench.runs + 2)
    ]
    ours, bare = map(statistics.median, zip(*rounds, strict=True))
    times = [whole / sql for whole, sql in rounds]
    held, rows = [], Database.rows

    def timed_rows(database: Database, sql: str, parameters: Sequence[Any] = ()) -> object:
        started = time.perf_counter()
        found = rows(database, sql, parameters)
        if database.path.name == "chroma.sqlite3":
            held.append(1000 * (time.perf_counter() - started))
        return found

    with patch.object(Database, "rows", timed_rows):
        read_index(scope, install)
    found = f"{spread(times, 'times')}: {ours * 1000:.0f} ms of CPU against {bare * 1000:.0f} ms"
    met = statistics.median(times) <= 2
    yield "Index diff, 50,000 observations", "at most twice the bare SQL", found, met
    yield "Longest lock on Chroma", "100 ms", f"{max(held):.0f} ms", max(held) <= 100


def _cpu(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def _bare_diff(data: Path) -> dict[tuple[str, str], set[int]]:
    missing = {}
    with (
        closing(sqlite3.connect(data / "claude-mem.db")) as source,
        closing(sqlite3.connect(data / "chroma/chroma.sqlite3")) as chroma,
    ):
        for prefix, table in _BARE_TABLES.items():
            query = f"SELECT project, json_group_array(rows.id) FROM {table} GROUP BY project"
            stored = source.execute(query).fetchall()
            bounds = (len(prefix) + 2, f"{prefix}_", f"{prefix}`")
            indexed = set(json.loads(chroma.execute(_BARE_CHROMA, bounds).fetchone()[0]))
            missing |= {(name, prefix): set(json.loads(ids)) - indexed for name, ids in stored}
        for (_, prefix), ids in missing.items():
            if prefix == "obs":
                ids -= {row for (row,) in source.execute(_BARE_EMPTY, [json.dumps(list(ids))])}
    return missing


def growth(bench: Bench) -> Iterator[Row]:
    folder = bench.folder
    check, why = [*NOTGREEN, "check", "--json"], [*NOTGREEN, "why", "the purple heron password"]
    costs: dict[str, list[list[Cost]]] = {}
    for scale in (1, 10):
        observed, chatty = folder / f"observed-{scale}", folder / f"chatty-{scale}"
        add_observations(observed, 50_000 * scale)
        add_sessions(chatty, 500 * scale)
        for name, command, home in (
            ("`check`, 500,000 observations", check, observed),
            ("`check`, 5,000 sessions", check, chatty),
            ("`why`, 1 GB of transcripts", why, chatty),
        ):
            env = environment(home) | {"NOTGREEN_WITHOUT": "systemd"}
            costs.setdefault(name, []).append(cost(command, env, bench.runs))
        shutil.rmtree(chatty)
    for name, (small, large) in costs.items():
        yield grown(name, small, large)


def grown(name: str, small: list[Cost], large: list[Cost]) -> Row:
    slower = [big.seconds / little.seconds for little, big in zip(small, large, strict=True)]
    larger = [big.peak_mb / little.peak_mb for little, big in zip(small, large, strict=True)]
    seconds, peak = map(statistics.median, zip(*large, strict=True))
    found = f"time {spread(slower, 'times')}, to {seconds:.1f} s; "
    found += f"memory {spread(larger, 'times')}, to {peak:.0f} MB"
    met = max(map(statistics.median, (slower, larger))) <= 10
    return name, "at most 10 times a tenth of it", found, met
