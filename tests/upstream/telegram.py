"""A scripted Telegram Bot API on loopback, for one bot."""

import itertools
import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

BOT = 7001
TOKEN = f"{BOT}:rig-bot-token-not-a-secret"
PEOPLE = list(range(41, 60))
"""The users whom the rigs let in. Anyone else is a stranger."""
GROUP = -100

_REASONS = {
    401: "Unauthorized",
    403: "Forbidden: bot was blocked by the user",
    409: "Conflict: terminated by other getUpdates request; "
    "make sure that only one bot instance is running",
}


class Refusal(Exception):
    pass


class Telegram:
    """`fault` is "", "revoked", "second poller", "polling hangs" or "blocked" (sending fails)."""

    def __init__(self):
        self.fault = ""
        self.sent = []
        self.polls = 0
        self._unfetched = []
        self._ids = itertools.count(1000)
        self._closed = False
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.mock = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def say(self, user, text, chat=None):
        """A person writes to the bot, or in the group `chat`."""
        sender = {"id": user, "is_bot": False, "first_name": f"Person {user}"}
        message = self._message(chat or user, sender, text)
        self._unfetched.append({"update_id": next(self._ids), "message": message})

    def replies(self, chat):
        return [text for to, text in self.sent if to == chat]

    def answer(self, method, arguments):
        self._refuse_if("revoked", 401)
        me = {"id": BOT, "is_bot": True, "first_name": "Rig", "username": "rig_bot"}
        if method == "getUpdates":
            return self._poll(int(arguments.get("offset", 0)), float(arguments.get("timeout", 0)))
        if method in ("sendMessage", "editMessageText"):
            self._refuse_if("blocked", 403)
            self.sent.append((int(arguments["chat_id"]), arguments["text"]))
            return self._message(int(arguments["chat_id"]), me, arguments["text"])
        if method == "getWebhookInfo":
            waiting = len(self._unfetched)
            return {"url": "", "has_custom_certificate": False, "pending_update_count": waiting}
        return {"getMe": me, "getMyCommands": []}.get(method, True)

    def _poll(self, offset, timeout):
        self.polls += 1
        while self._unfetched and self._unfetched[0]["update_id"] < offset:
            self._unfetched.pop(0)
        # Short polls let a test tell a silent transport from a healthy one within seconds.
        deadline = time.monotonic() + min(timeout, 2)
        while not self._closed:
            self._refuse_if("revoked", 401)
            self._refuse_if("second poller", 409)
            if self.fault != "polling hangs" and (self._unfetched or time.monotonic() > deadline):
                break
            time.sleep(0.1)
        return list(self._unfetched)

    def _refuse_if(self, fault, status):
        if self.fault == fault:
            raise Refusal(status)

    def _message(self, chat, sender, text):
        place = {"type": "private"} if chat > 0 else {"type": "supergroup", "title": "Kitchen"}
        return {
            "message_id": next(self._ids),
            "date": int(time.time()),
            "chat": {"id": chat, **place},
            "from": sender,
            "text": text,
        }

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closed = True
        self._server.shutdown()
        self._server.server_close()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        path, _, query = self.path.partition("?")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        is_json = "json" in self.headers.get("Content-Type", "")
        arguments = json.loads(body or "{}") if is_json else dict(parse_qsl(body or query))
        try:
            result = self.server.mock.answer(path.rpartition("/")[2], arguments)
            status, answer = 200, {"ok": True, "result": result}
        except Refusal as refusal:
            (status,) = refusal.args
            answer = {"ok": False, "error_code": status, "description": _REASONS[status]}
        payload = json.dumps(answer).encode()
        with suppress(ConnectionError):  # a poller that gave up
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(payload)))
            self.end_headers()
            self.wfile.write(payload)

    do_GET = do_POST
