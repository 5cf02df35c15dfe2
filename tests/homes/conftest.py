"""A stand-in engine: its API on a socket of our own, and its command."""

import json
import os
import socketserver
import tempfile
import threading
import time
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest

from tests.support.stand_ins import program

# `exec` runs the command on this box, with each path turned into the one that is mounted there.
CLIENT = """
    known = Path(os.environ["CONTAINERS"])
    boxes = json.loads(known.read_text())
    args = args[2:] if args[0] in ("--host", "--url") else args
    if args[0] == "ps":
        print(json.dumps([{"Id": name, "Names": [name]} for name in boxes]))
    elif "--format" in args:
        print(boxes[args[-1]]["State"]["Status"], boxes[args[-1]]["State"]["StartedAt"])
    elif args[0] == "container":
        print(json.dumps([boxes[args[-1]]]))
    elif args[0] == "restart":
        boxes[args[1]]["State"]["Status"] = "running"
        known.write_text(json.dumps(boxes))
    else:
        name, *command = args[3:] if args[1] == "-u" else args[1:]
        if boxes[name]["State"]["Status"] != "running":
            sys.exit(f"container {name} is not running")
        for mount in sorted(boxes[name]["Mounts"], key=lambda each: -len(each["Destination"])):
            command = [word.replace(mount["Destination"], mount["Source"]) for word in command]
        os.execvp(command[0].removeprefix("/command/"), command)
"""


def iso(seconds_ago):
    return datetime.fromtimestamp(time.time() - seconds_ago, UTC).isoformat()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        known, name = self.server.engine.containers, self.path.split("?")[0].split("/")[2]
        listed = [{"Id": each, "Names": [f"/{each}"]} for each in known]
        encoded = json.dumps(listed if name == "json" else known[name]).encode()
        self.send_response(200)
        self.send_header("content-length", str(len(encoded)))
        self.end_headers()
        self.wfile.write(encoded)

    def log_message(self, *_):
        pass


class Engine:
    def __init__(self, home, socket):
        self.home, self.socket = home, socket
        self.file = home.write("containers.json", {})
        self.client = program(home, "docker", CLIENT)
        self.configure()

    @property
    def containers(self):
        return json.loads(self.file.read_text())

    def configure(self, more=""):
        units = f'[units]\nsettle = "300ms"\ncontainer_sockets = ["{self.socket}"]\n'
        self.home.configure(units + more)

    def run(self, name, image, command, mounts, env=(), status="running", labels=None, **host):
        path, *words = command.split()
        described = {
            "Id": name,
            "Path": path,
            "Args": words,
            "RestartCount": 0,
            "State": {"Status": status, "StartedAt": iso(9000)},
            "Config": {"Image": image, "Env": list(env), "Labels": labels},
            "HostConfig": {"NetworkMode": "default", **host},
            "Mounts": [{"Destination": to, "Source": str(path)} for to, path in mounts.items()],
        }
        self.file.write_text(json.dumps(self.containers | {name: described}))

    def openclaw(self, name, state, port=None, workspace=None, command="gateway --bind lan", **how):
        """As its compose file has it."""
        mounts = {"/home/node/.openclaw": state}
        mounts |= {"/home/node/.openclaw/workspace": workspace} if workspace else {}
        env = ["HOME=/home/node", "OPENCLAW_STATE_DIR=/home/node/.openclaw"]
        env += ["OPENCLAW_CONFIG_PATH=/home/node/.openclaw/openclaw.json"]
        ports = {"18789/tcp": [{"HostIp": "", "HostPort": str(port)}]} if port else {}
        command = f"tini -s -- node dist/index.js {command}"
        self.run(name, "openclaw:local", command, mounts, env, PortBindings=ports, **how)

    def hermes(self, name, folder, command="gateway run", **how):
        mounts, env = {"/opt/data": folder}, ["HERMES_HOME=/opt/data"]
        self.run(name, "nousresearch/hermes-agent", f"/init {command}", mounts, env, **how)


@pytest.fixture
def engine(home, monkeypatch):
    monkeypatch.setenv("NOTGREEN_WITHOUT", "systemd,cron,accounts,mounts")
    monkeypatch.setenv("PATH", f"{home / '.local/bin'}:{os.environ['PATH']}")
    monkeypatch.setenv("CONTAINERS", str(home / "containers.json"))
    # A socket's path may be only about a hundred bytes long.
    with (
        tempfile.TemporaryDirectory() as folder,
        socketserver.ThreadingUnixStreamServer(f"{folder}/docker.sock", Handler) as server,
    ):
        server.engine = Engine(home, Path(server.server_address))
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server.engine
        server.shutdown()
