"""A claude-mem worker for observations alone, with the real one's replies, log lines and traps."""

import json
import os
import sqlite3
import subprocess
import sys
import threading
import time
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

DATA = Path.home() / ".claude-mem"
MARKS, PID_FILE = DATA / "chroma-sync-state.json", DATA / "worker.pid"
PORT = int(json.loads((DATA / "settings.json").read_text())["CLAUDE_MEM_WORKER_PORT"])


def quirk(name):
    return json.loads((DATA / "quirks.json").read_text()).get(name)


def log(tag, text, level="INFO "):
    (DATA / "logs").mkdir(exist_ok=True)
    with (DATA / f"logs/claude-mem-{datetime.now(UTC):%Y-%m-%d}.log").open("a") as file:
        print(f"[{datetime.now(UTC):%Y-%m-%d %H:%M:%S}.000] [{level}] [{tag}] {text}", file=file)


def save(path, value):
    path.with_suffix(".tmp").write_text(json.dumps(value))
    path.with_suffix(".tmp").replace(path)


def sweep(stored, marks):
    chroma = sqlite3.connect(DATA / "chroma/chroma.sqlite3", isolation_level=None, timeout=30)
    held = {
        int(name.split("_")[1]) for (name,) in chroma.execute("SELECT embedding_id FROM embeddings")
    }
    log("CHROMA_SYNC", f"Backfill check for {len(stored)} projects")
    if not MARKS.exists():
        log("CHROMA_SYNC", "Watermark cache missing — bootstrapping from Chroma (one-time)")
        for project, ids in stored.items():
            mark = max(held.intersection(ids), default=0)
            holes = [row for row in ids if row < mark and row not in held]
            marks[project] = {"observations": mark, "pending": {"observations": holes}}
        save(MARKS, marks)
    for project, ids in stored.items():
        entry = marks.setdefault(project, {"observations": 0})
        pending = entry.get("pending", {}).get("observations", [])
        for row in [row for row in ids if row > entry["observations"] or row in pending]:
            while quirk("hold_at") == row:
                time.sleep(0.02)
            if quirk("cannot_write"):
                log("CHROMA_SYNC", "Backfill stopped after repeated batch failures", "ERROR")
                break
            chroma.execute("REPLACE INTO embeddings VALUES (NULL, 's', ?)", [f"obs_{row}_text"])
            entry["observations"] = max(entry["observations"], row)
            save(MARKS, marks)
    log("CHROMA_SYNC", "Backfill check complete for all projects")


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        probe = {"ok": True, "stage": "done", "queryLatencyMs": 2880}
        chroma = {"status": "healthy", "connected": True, "deep": True, "probe": probe}
        if quirk("chroma_dead"):
            probe = {"ok": False, "stage": "list", "error": "chroma-mcp connection in backoff"}
            chroma |= {"status": "unhealthy", "connected": False, "probe": probe}
        queued = quirk("queue") or 0
        body = {
            "/api/health": {"status": "ok", "pid": os.getpid(), "initialized": True},
            "/api/processing-status": {"isProcessing": bool(queued), "queueDepth": queued},
            "/api/chroma/status?deep=1": chroma,
            "/api/admin/shutdown": {"status": "shutting_down"},
        }[self.path]
        self.rfile.read(int(self.headers.get("content-length", 0)))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())
        self.server.stopping = self.path == "/api/admin/shutdown"

    do_GET = do_POST = answer


def daemon():
    database, stored = sqlite3.connect(DATA / "claude-mem.db"), {}
    for project, row in database.execute("SELECT project, id FROM observations ORDER BY id"):
        stored.setdefault(project, []).append(row)
    marks = json.loads(MARKS.read_text()) if MARKS.exists() else {}
    with HTTPServer(("127.0.0.1", PORT), Handler) as server:
        log("SYSTEM", f"Worker started {{host=127.0.0.1, port={PORT}, pid={os.getpid()}}}")
        threading.Thread(target=sweep, args=[stored, marks], daemon=True).start()
        save(
            PID_FILE, {"pid": os.getpid(), "port": PORT, "startedAt": datetime.now(UTC).isoformat()}
        )
        server.stopping = False
        while not server.stopping:
            server.handle_request()
    # The real one outlives its port, and a late write brings its cached watermarks back.
    PID_FILE.unlink()
    time.sleep(0.2)
    save(MARKS, marks)


def start():
    if (
        quirk("raced")
        and (moved := sorted(DATA.glob("*.notgreen-*")))
        and len(moved) <= quirk("raced")
    ):
        MARKS.write_bytes(moved[-1].read_bytes())  # as a worker that a hook started would
    if not quirk("wont_start"):
        PID_FILE.unlink(missing_ok=True)
        null = subprocess.DEVNULL
        command = [*sys.orig_argv[:-1], "--daemon"]
        child = subprocess.Popen(command, stdout=null, stderr=null, start_new_session=True)
        while not PID_FILE.exists() and child.poll() is None:
            time.sleep(0.01)
    print('{"continue":true,"status":"ready"}')


if __name__ == "__main__":
    {"start": start, "--daemon": daemon}[sys.argv[-1]]()
