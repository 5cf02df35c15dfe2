"""Stand-ins for programs and servers that replay recorded replies."""

import json
import sys
import textwrap
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

_PRELUDE = """\
#!{python} -I
import json, os, sqlite3, sys
from pathlib import Path
args = sys.argv[1:]
with open({log!r}, "a") as log:
    print(json.dumps(args), file=log)
"""


class Program:
    """An executable in `folder`. Its Python `body` finds its arguments in `args`."""

    def __init__(self, folder, name, body=""):
        folder.mkdir(parents=True, exist_ok=True)
        self.path = folder / name
        self.log = folder / f"{name}.calls"
        prelude = _PRELUDE.format(python=sys.executable, log=str(self.log))
        self.path.write_text(prelude + textwrap.dedent(body))
        self.path.chmod(0o755)

    @property
    def calls(self):
        lines = self.log.read_text().splitlines() if self.log.exists() else []
        return [json.loads(line) for line in lines]


def program(home, name, body=""):
    """A stand-in where notgreen looks for a user's own programs."""
    return Program(home / ".local/bin", name, body)


class Request(NamedTuple):
    method: str
    path: str
    headers: dict
    body: bytes

    def json(self):
        return json.loads(self.body)


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, self.path, headers, body)
        self.server.requests.append(request)
        routes = self.server.routes
        reply = routes.get(self.path, routes.get(self.path.partition("?")[0], (404, "not found")))
        reply = reply(request) if callable(reply) else reply
        status, content = reply if isinstance(reply, tuple) else (200, reply)
        is_text = isinstance(content, str)
        encoded = (content if is_text else json.dumps(content)).encode()
        self.send_response(status)
        self.send_header("content-type", "text/plain" if is_text else "application/json")
        self.send_header("content-length", str(len(encoded)))
        self.end_headers()
        self.wfile.write(encoded)

    do_GET = do_POST = do_PUT = do_DELETE = answer

    def log_message(self, *_):
        pass


@contextmanager
def http_server(routes, tls=None):
    """Serves on loopback. A route is a body, a (status, body), or a function of the request."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.routes, server.requests = routes, []
        server.port = server.server_address[1]
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.port}"
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
