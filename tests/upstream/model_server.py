"""A scripted OpenAI-style model server on loopback."""

import base64
import json
import math
import re
import struct
import threading
import time
import uuid
import zlib
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

DIMENSIONS = 64
ERROR_TYPES = {401: "authentication_error", 402: "billing_error", 429: "rate_limit_error"}


class Request(NamedTuple):
    method: str
    path: str
    body: dict


def embed(text):
    """A hashed bag of words, so texts that share words are close."""
    vector = [0.01] * DIMENSIONS
    for word in re.findall(r"\w+", str(text).lower()):
        vector[zlib.crc32(word.encode()) % DIMENSIONS] += 1
    length = math.hypot(*vector)
    return [value / length for value in vector]


class ModelServer:
    """Set an attribute to change what later requests get; `reset()` restores the defaults."""

    def __init__(self):
        self._answering = threading.Event()
        self.reset()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.mock = self
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}/v1"

    def reset(self):
        self.requests = []
        self.models = ["m1", "m2", "e1"]
        self.reply = "pong"  # "" is an empty answer
        self.prompt_tokens = None  # None: a quarter of the characters in the request's messages
        self.chat_status = 200
        self.status_by_model = {}  # such as {"m1": 401}; wins over the two statuses around it
        self.embeddings_status = 200
        self.error_message = "the mock model server was told to fail"
        self._tool_calls = deque()
        self.release()

    def hang(self):
        """Take requests and leave them unanswered, until `release()` or `reset()`."""
        self._answering.clear()

    def release(self):
        self._answering.set()

    def wait_for_release(self):
        self._answering.wait()

    def call_tool(self, name, arguments):
        """Answer the next chat request that offers tools with this call. Calls queue up."""
        function = {"name": name, "arguments": json.dumps(arguments)}
        self._tool_calls.append(
            {"id": f"call_{uuid.uuid4().hex[:12]}", "type": "function", "function": function}
        )

    @property
    def chats(self):
        return [r.body for r in self.requests if r.path == "/v1/chat/completions"]

    @property
    def embeddings(self):
        return [r.body for r in self.requests if r.path == "/v1/embeddings"]

    def next_message(self, request):
        if request.get("tools") and self._tool_calls:
            call = self._tool_calls.popleft()
            return {"role": "assistant", "content": None, "tool_calls": [call]}
        return {"role": "assistant", "content": self.reply}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.release()
        self._server.shutdown()
        self._server.server_close()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def do_GET(self):
        mock = self.server.mock
        mock.requests.append(Request("GET", self.path, {}))
        if self.path == "/v1/models":
            models = [{"id": name, "object": "model", "owned_by": "mock"} for name in mock.models]
            self.send_json({"object": "list", "data": models})
        else:
            self.fail(404, "not found")

    def do_POST(self):
        mock = self.server.mock
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        mock.requests.append(Request("POST", self.path, body))
        mock.wait_for_release()
        status, answer = {
            "/v1/chat/completions": (mock.chat_status, self.chat),
            "/v1/embeddings": (mock.embeddings_status, self.embeddings),
        }.get(self.path, (404, None))
        if answer:
            status = mock.status_by_model.get(body.get("model"), status)
        if status == 200:
            answer(body)
        else:
            self.fail(status, mock.error_message if answer else "not found")

    def chat(self, request):
        mock = self.server.mock
        message = mock.next_message(request)
        finish = "tool_calls" if "tool_calls" in message else "stop"
        prompt = mock.prompt_tokens
        if prompt is None:
            prompt = len(json.dumps(request.get("messages"))) // 4
        usage = {"prompt_tokens": prompt, "completion_tokens": 8, "total_tokens": prompt + 8}
        head = {
            "id": f"chatcmpl-{uuid.uuid4().hex}",
            "created": int(time.time()),
            "model": request.get("model"),
        }
        if not request.get("stream"):
            choice = {"index": 0, "message": message, "finish_reason": finish}
            self.send_json(
                head | {"object": "chat.completion", "choices": [choice], "usage": usage}
            )
            return
        for index, call in enumerate(message.get("tool_calls", [])):
            call["index"] = index
        head["object"] = "chat.completion.chunk"
        chunks = [
            {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
            {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]},
            {"choices": [], "usage": usage},
        ]
        events = [json.dumps(head | chunk) for chunk in chunks] + ["[DONE]"]
        self.send(200, "text/event-stream", "".join(f"data: {event}\n\n" for event in events))

    def embeddings(self, request):
        texts = request["input"] if isinstance(request["input"], list) else [request["input"]]
        data = []
        for index, text in enumerate(texts):
            vector = embed(text)
            if request.get("encoding_format") == "base64":
                vector = base64.b64encode(struct.pack(f"<{DIMENSIONS}f", *vector)).decode()
            data.append({"object": "embedding", "index": index, "embedding": vector})
        usage = {"prompt_tokens": len(texts), "total_tokens": len(texts)}
        model = request.get("model")
        self.send_json({"object": "list", "data": data, "model": model, "usage": usage})

    def fail(self, status, message):
        kind = ERROR_TYPES.get(status, "api_error")
        self.send_json({"error": {"message": message, "type": kind, "code": status}}, status)

    def send_json(self, body, status=200):
        self.send(status, "application/json", json.dumps(body))

    def send(self, status, content_type, text):
        payload = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(payload)))
        self.send_header("Connection", "close")
        with suppress(ConnectionError):  # the caller gave up while the server hung
            self.end_headers()
            self.wfile.write(payload)
