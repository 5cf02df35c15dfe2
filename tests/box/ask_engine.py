"""Run inside the box. Prints what the engine at a socket answers, for `tests/units/engines/`."""

import json
import socket
import sys
import time
from http.client import HTTPConnection


def ask(path):
    connection = HTTPConnection("engine")
    connection.sock = socket.socket(socket.AF_UNIX)
    connection.sock.connect(sys.argv[1])
    connection.request("GET", path)
    return connection.getresponse().read()


def inspected(name):
    reply = json.loads(ask(f"/containers/{name}/json"))
    if name != "steady":  # one whole reply shows the rest, which hardly differs
        reply["HostConfig"] = {"RestartPolicy": reply["HostConfig"]["RestartPolicy"]}
        reply = {part: reply[part] for part in ("Id", "RestartCount", "State", "HostConfig")}
    return {"at": time.time(), "reply": reply}


listed = json.loads(ask("/containers/json?all=true"))
names = [entry["Names"][0].lstrip("/") for entry in listed]
containers = {name: inspected(name) for name in names if name != "loop"}
log = b""
if "loop" in names:
    for _ in range(150):  # a loop has several faces
        seen = inspected("loop")
        containers[f"loop-{seen['reply']['State']['Status']}"] = seen
        time.sleep(0.05)
    log = ask("/containers/gave-up/logs?stdout=true&stderr=true&timestamps=true&tail=500")
answers = {
    "version": json.loads(ask("/version"))["Version"],
    "list": listed[:1],
    "containers": containers,
    "log": log.decode("latin-1"),
    "missing": json.loads(ask("/containers/missing/json")),
}
print(json.dumps(answers, indent=1))
