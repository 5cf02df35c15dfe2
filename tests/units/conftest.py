import contextlib
import json
import os
import signal
import socket
import subprocess

import pytest

from tests.support import eventually
from tests.support.stand_ins import program

# Each keeps a file in its folder open, and writes the records that the real gateway writes.
OPENCLAW = """
    import http.server
    state = Path(os.environ.get("OPENCLAW_STATE_DIR") or Path.home() / ".openclaw")
    if "validate" in sys.argv:
        issues = [{"path": "gateway", "message": 'Unrecognized key: "prot"'}]
        valid = "prot" not in (state / "openclaw.json").read_text()
        print(json.dumps({"valid": valid, "issues": issues}))
        sys.exit(not valid)
    if (state / "broken").exists():
        sys.exit("invalid config")
    port = json.loads((state / "openclaw.json").read_text())["gateway"]["port"]
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"ok":true,"status":"live"}' if "health" in self.path else b"<html>")
    server = http.server.HTTPServer(("127.0.0.1", port), Handler)
    (state / "tmp/openclaw-0").mkdir(parents=True, exist_ok=True)
    held = open(state / "tmp/openclaw-0/gateway.state.lock", "w")
    json.dump({"pid": os.getpid(), "port": port, "stateDir": str(state)}, held)
    held.flush()
    with open(Path.home() / "pids", "a") as pids:
        print(os.getpid(), os.environ.get("API_KEY"), file=pids)
    server.serve_forever()
"""
HERMES = """
    import datetime, fcntl, time
    state = Path(os.environ.get("HERMES_HOME") or Path.home() / ".hermes")
    if "check" in sys.argv:
        sys.exit()
    held = open(state / "gateway.lock", "a")
    fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
    stat = Path("/proc/self/stat")
    ticks = int(stat.read_text().split()[21]) if stat.exists() else None
    record = {"pid": os.getpid(), "start_time": ticks, "gateway_state": "running"}
    (state / "gateway_state.json").write_text(json.dumps(record))
    (state / "state").mkdir(exist_ok=True)
    beat = {"pid": os.getpid(), "updated_at": datetime.datetime.now(datetime.UTC).isoformat()}
    (state / "state/gateway.heartbeat").write_text(json.dumps(beat))
    with open(Path.home() / "pids", "a") as pids:
        print(os.getpid(), os.environ.get("API_KEY"), file=pids)
    time.sleep(300)
"""


class Gateway:
    """A stand-in for a runtime's `gateway run`, installed in the test's home."""

    def __init__(self, home, name):
        self.home, self.name = home, name
        self.folder = home / f".{name}"
        self.id = f"units/{name}/{'default/' * (name == 'hermes')}gateway"
        self.program = program(home, name, OPENCLAW if name == "openclaw" else HERMES)
        self.children = []
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        settings = json.dumps({"gateway": {"port": self.port}})
        home.write(f".{name}/{'openclaw.json' if name == 'openclaw' else 'config.yaml'}", settings)
        home.configure('[units]\nsettle = "300ms"\ngateway_timeout = "1s"')

    @property
    def starts(self):
        """The pid and the API_KEY of each."""
        pids = self.home / "pids"
        rows = pids.read_text().splitlines() if pids.exists() else []
        return [(int(pid), key) for pid, key in map(str.split, rows)]

    def start(self):
        before, env = self.starts, os.environ | {"API_KEY": "from-its-shell"}
        self.children.append(subprocess.Popen([self.program.path, "gateway", "run"], env=env))
        eventually(lambda: self.starts != before)
        return self.children[-1]

    def row(self, *flags, **options):
        return self.home.check("--only", "units", *flags, **options).row(system=self.name)

    def restart(self, *flags, **options):
        return self.home.run("fix", self.id, "restart", "--yes", *flags, **options)


@pytest.fixture(params=["openclaw", "hermes"])
def gateway(request, home, monkeypatch):
    monkeypatch.setenv("PATH", f"{home / '.local/bin'}:{os.environ['PATH']}")
    gateway = Gateway(home, request.param)
    yield gateway
    for child in gateway.children:
        child.kill()
        child.wait()
    reaped = {child.pid for child in gateway.children}
    for pid, _ in gateway.starts[-1:]:
        with contextlib.suppress(ProcessLookupError):
            if pid not in reaped:
                os.kill(pid, signal.SIGKILL)
